import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

// Yarn keeps the package in a zip file, which Node's own recursive listing and copying cannot read.

/** The paths, from `folder`, of the files in it and below it. */
export const filesIn = (folder: string): string[] =>
  readdirSync(folder)
    .flatMap((name) =>
      statSync(join(folder, name)).isDirectory() ? filesIn(join(folder, name)).map((one) => join(name, one)) : name,
    )
    .sort();

/** Copies a file or a folder that ships with this package. */
export function copyOut(from: string, to: string): void {
  for (const file of statSync(from).isDirectory() ? filesIn(from) : ['']) {
    mkdirSync(dirname(join(to, file)), { recursive: true });
    writeFileSync(join(to, file), readFileSync(join(from, file)));
  }
}
