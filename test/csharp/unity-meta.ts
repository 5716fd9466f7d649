// Unity ignores a file of a git package that has no .meta. `npx tsx test/csharp/unity-meta.ts` writes the missing ones.
import { randomUUID } from 'node:crypto';
import { existsSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';

export const PACKAGE = resolve(import.meta.dirname, '../../clients/csharp');

/** Unity passes over these. */
export const isHidden = (name) => basename(name).startsWith('.');

export const assets = () =>
  readdirSync(PACKAGE, { recursive: true })
    .filter((name) => !name.endsWith('.meta') && !isHidden(name))
    .map((name) => join(PACKAGE, name));

if (process.argv[1] === import.meta.filename) {
  for (const path of assets().filter((asset) => !existsSync(`${asset}.meta`))) {
    const folder = statSync(path).isDirectory() ? 'folderAsset: yes\n' : '';
    writeFileSync(`${path}.meta`, `fileFormatVersion: 2\nguid: ${randomUUID().replaceAll('-', '')}\n${folder}`);
  }
}
