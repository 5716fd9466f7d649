import { createHash } from 'node:crypto';
import { readFile, realpath } from 'node:fs/promises';
import type { Plugin } from 'esbuild';
import { decodeText } from '../../text-files/index.js';

export const SCRIPT = /\.[cm]?[jt]sx?$/;
/** An `import()` of a computed path, or one of a package that is awaited. Neither can be a TypeScript type. */
const LATER_IMPORT =
  /\bimport(?=\s*\((?!\s*(["'`])(?:(?!\1|\$\{).)*\1\s*[,)]))|import(?<=\bawait\s+import)(?=\s*\(\s*["'][^./])/g;
/**
 * The pattern also matches in strings and in methods' names. So it writes this word, which is as long as `import`. The
 * compiler replaces the word where it is really called, and `restoreImports` changes the rest back.
 */
const MARK = '_1mp0_';
const USES_META = new RegExp(`import\\.meta|__dirname|__filename|${MARK}`);

export const restoreImports = (code: string): string => code.replaceAll(MARK, 'import');

const hashOf = (bytes: Uint8Array): string => createHash('sha256').update(bytes).digest('hex');

/** Bytes of another encoding do no harm in a comment. Anywhere else they would reach players as garbage. */
async function hasDamagedCode(text: string, file: string): Promise<boolean> {
  const { transform } = await import('esbuild');
  const loader = /tsx?$/.test(file) ? 'ts' : 'js';
  const damaged = text.replaceAll('\uFFFD', MARK);
  const { code } = await transform(damaged, { loader, minifyWhitespace: true, legalComments: 'none' });
  return code.includes(MARK);
}

/** The files that one version of some code is read from. It reads them for the compiler, and remembers what they held. */
export class CodeFiles {
  /** Whether any of them may import more as it runs. */
  importLater = false;
  readonly #entry: string;
  readonly #encodingOf: (file: string) => string | undefined;
  readonly #hashes = new Map<string, string>();
  #realEntry?: string;

  /** `entry` may lead through links, such as the `current` that a deploy repoints. */
  constructor(entry: string, encodingOf: (file: string) => string | undefined = () => undefined) {
    this.#entry = entry;
    this.#encodingOf = encodingOf;
  }

  /** The entry first. It includes those of code that did not compile. */
  get paths(): string[] {
    return [...new Set([this.#entry, ...this.#hashes.keys()])];
  }

  has(file: string): boolean {
    return this.#hashes.has(file);
  }

  async realEntry(): Promise<string> {
    return (this.#realEntry ??= await realpath(this.#entry));
  }

  /** Whether the entry now leads elsewhere, or a file has other content or is gone. */
  async haveChanged(): Promise<boolean> {
    if ((await realpath(this.#entry).catch(() => 'gone')) !== this.#realEntry) return true;
    for (const [file, hash] of this.#hashes)
      if ((await readFile(file).then(hashOf, () => 'gone')) !== hash) return true;
    return false;
  }

  readonly definitions = {
    'import.meta': '__meta',
    __dirname: '__meta.dirname',
    __filename: '__meta.filename',
    [MARK]: '__meta.import',
  };

  readonly plugin: Plugin = {
    name: 'files',
    setup: (build) =>
      build.onLoad({ filter: /./, namespace: 'file' }, async ({ path }) => {
        const contents = await this.#read(path);
        return contents === undefined ? undefined : { contents, loader: 'default' };
      }),
  };

  /** Gives each script an `import.meta` and an `import()` of its own. */
  async #read(file: string): Promise<string | undefined> {
    const bytes = await readFile(file);
    this.#hashes.set(file, hashOf(bytes));
    const how = { file, encoding: this.#encodingOf(file) };
    if (file.endsWith('.json')) return decodeText(bytes, how);
    if (!SCRIPT.test(file)) return undefined;
    const text = decodeText(bytes, { ...how, isLenient: true });
    const isMisread = text.includes('\uFFFD') && !bytes.includes('\uFFFD');
    if (isMisread && (await hasDamagedCode(text, file).catch(() => true))) decodeText(bytes, how);
    const marked = text.replace(LATER_IMPORT, MARK);
    this.importLater ||= marked !== text;
    if (!USES_META.test(marked)) return text;
    return `const __meta = __metaOf(${JSON.stringify(file)});${marked.replace(/^#!/, '//')}`;
  }
}
