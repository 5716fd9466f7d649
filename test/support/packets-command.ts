import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { cli } from './command.js';
import { scratch } from './scratch.js';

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
export const packets = (cwd, args, input) => cli(cwd, ['packets', ...args], input);
