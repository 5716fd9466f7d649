import { execFile } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { scratch } from './scratch.js';

export const MAIN = fileURLToPath(new URL('../../dist/src/cli/main.js', import.meta.url));

/** A scratch folder with these files in it. */
export function project(files) {
  const folder = scratch();
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

/** Runs the built `realmgate packets` to its end. */
export const packets = (cwd, args, input = '') =>
  new Promise((resolve) => {
    const child = execFile(process.execPath, [MAIN, 'packets', ...args], { cwd }, (_, out, err) =>
      resolve({ code: child.exitCode, out, err }),
    );
    child.stdin.end(input || undefined);
  });
