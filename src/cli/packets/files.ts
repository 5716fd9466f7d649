import {
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { decodeText } from '../../text-files/index.js';
import { messageOf, RealmgateError } from '../../wire/index.js';

export const SCRIPT = /\.[cm]?[jt]sx?$/i;
const isCode = (name: string): boolean => SCRIPT.test(name) || /\.cs$/i.test(name);
const SKIPPED_FOLDER = /^(?:\..*|node_modules|dist|obj)$/;
const SKIPPED_FILE = /^\.|\.(?:d|test|spec)\.\w+$/;
const IF_THERE = { throwIfNoEntry: false } as const;

/** Runs a file system call on a path that the user gave, and names that path if it fails. */
export function onPath<T>(verb: 'read' | 'write', path: string, call: (path: string) => T): T {
  try {
    return call(path);
  } catch (cause) {
    if (cause instanceof RealmgateError) throw cause;
    const reason = /^ENOENT/.test(messageOf(cause)) ? 'there is no such file or folder.' : messageOf(cause);
    throw new RealmgateError('invalid', `Cannot ${verb} ${path}: ${reason}`, { cause });
  }
}

export const readBytes = (path: string): Uint8Array => onPath('read', path, () => readFileSync(path));
export const readText = (path: string): string => decodeText(readBytes(path), { file: path, isLenient: true });
export const isFolder = (path: string): boolean => onPath('read', path, () => statSync(path).isDirectory());

/** The text of an earlier output, if there is one. */
export const savedText = (path: string): string | undefined =>
  onPath('read', path, () => (statSync(path, IF_THERE)?.isFile() ? readText(path) : undefined));

/** Whoever reads the file meanwhile never sees half of it. */
export function writeWhole(path: string, text: string): void {
  onPath('write', path, () => {
    // Renaming would replace a link or a device.
    if (lstatSync(path, IF_THERE)?.isFile() === false) return writeFileSync(path, text);
    mkdirSync(dirname(path), { recursive: true });
    const draft = `${path}.${process.pid}.tmp`;
    writeFileSync(draft, text);
    renameSync(draft, path);
  });
}

/** The files that `paths` name, the source files in the folders that they name, and every folder that holds one. */
export function findSources(paths: readonly string[]): { files: string[]; folders: string[] } {
  const files = new Map<string, string>();
  const folders = new Set<string>();
  const visited = new Set<string>();
  const visit = (folder: string): void => {
    // A link may lead back to a folder above it.
    const real = onPath('read', folder, () => realpathSync(folder));
    if (visited.has(real)) return;
    visited.add(real);
    folders.add(resolve(folder));
    for (const entry of onPath('read', folder, () => readdirSync(folder, { withFileTypes: true }))) {
      const path = join(folder, entry.name);
      if (entry.isSymbolicLink() ? existsSync(path) && isFolder(path) : entry.isDirectory()) {
        if (!SKIPPED_FOLDER.test(entry.name)) visit(path);
      } else if (isCode(entry.name) && !SKIPPED_FILE.test(entry.name)) files.set(resolve(path), path);
    }
  };
  for (const path of paths) {
    if (isFolder(path)) visit(path);
    else {
      files.set(resolve(path), path);
      folders.add(dirname(resolve(path)));
    }
  }
  // The order decides which of two packets with one header is tried first, so it must not depend on the machine.
  const order = (path: string): string => resolve(path).replaceAll('\\', '/');
  return { files: [...files.values()].sort((a, b) => (order(a) < order(b) ? -1 : 1)), folders: [...folders] };
}
