import { existsSync, readFileSync } from 'node:fs';

/** Conformance cases observed from the original implementations. They are not part of this repository. */
export function vectors(name) {
  const file = new URL(`../../../shared/vectors/${name}.json`, import.meta.url);
  return existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : undefined;
}
