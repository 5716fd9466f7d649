import { createHash } from 'node:crypto';
import { existsSync, readdirSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import type { Plugin } from 'esbuild';
import { buildFolderFor } from '../package/index.js';
import { stampOfAll } from '../plugins/index.js';
import { messageOf, RealmgateError } from '../wire/index.js';

const ENTRIES = ['main.ts', 'main.js'];

/** The page gets the client library of the server that runs, so it needs none installed and always matches it. */
const ownPackage: Plugin = {
  name: 'own-package',
  setup(build) {
    const resolveDir = import.meta.dirname;
    build.onResolve({ filter: /^realmgate(\/|$)/ }, (asked) =>
      asked.resolveDir === resolveDir ? undefined : build.resolve(asked.path, { kind: asked.kind, resolveDir }),
    );
  },
};

/** A page's script with all that it imports, in memory. */
export class PageBundle {
  /** `main.js`, the chunks that it loads on demand, and `main.css` if it imports styles. */
  files = new Map<string, string>();
  /** Changes with any of the page's files. */
  version = '';
  readonly #folder: string;
  /** The files that builds have read, and their state at the last one that followed a save. */
  readonly #inputs = new Set<string>();
  #builtStamp: string | undefined;
  #following: Promise<void> | undefined;
  #fault: string | undefined;

  constructor(folder: string) {
    this.#folder = resolve(folder);
  }

  /** Builds a readable bundle if a file has been saved. One that does not compile is reported once, and changes nothing. */
  follow(report: (fault: string) => void): Promise<void> {
    return (this.#following ??= this.#catchUp(report).finally(() => (this.#following = undefined)));
  }

  async build(isReadable = false): Promise<void> {
    const { build } = await import('esbuild');
    const folder = this.#folder;
    const entry = ENTRIES.find((name) => existsSync(join(folder, name)));
    if (!entry) throw new RealmgateError('invalid', `${folder} has no ${ENTRIES.join(' or ')}.`);
    const { outputFiles, metafile } = await build({
      entryPoints: [join(folder, entry)],
      absWorkingDir: buildFolderFor(folder),
      outdir: folder,
      allowOverwrite: true,
      write: false,
      bundle: true,
      splitting: true,
      format: 'esm',
      target: ['chrome90', 'safari15'],
      minify: !isReadable,
      sourcemap: isReadable && 'inline',
      metafile: true,
      logLevel: 'silent',
      plugins: [ownPackage],
    }).catch((error: unknown) => {
      throw new RealmgateError('plugin', `Cannot compile the page in ${folder}. ${messageOf(error)}`);
    });
    for (const input of Object.keys(metafile.inputs))
      if (!input.includes('node_modules/')) this.#inputs.add(resolve(buildFolderFor(folder), input));
    this.files = new Map(outputFiles.map(({ path, text }) => [basename(path), text]));
    const hashes = outputFiles.map(({ hash }) => hash);
    this.version = createHash('sha256')
      .update([...hashes, stampOfAll(this.#ownFiles())].join())
      .digest('base64url');
  }

  async #catchUp(report: (fault: string) => void): Promise<void> {
    try {
      const stamp = stampOfAll([...this.#ownFiles(), ...this.#inputs]);
      if (stamp !== this.#builtStamp) await this.build(true);
      this.#builtStamp = stamp;
      this.#fault = undefined;
    } catch (error) {
      // It is tried again each time, since the file at fault may be one that no build has read yet.
      if (messageOf(error) !== this.#fault) report((this.#fault = messageOf(error)));
    }
  }

  /** Editors keep hidden files beside the one that is open. */
  #ownFiles(): string[] {
    const names = readdirSync(this.#folder, { recursive: true, encoding: 'utf8' });
    return names.filter((name) => !basename(name).startsWith('.')).map((name) => join(this.#folder, name));
  }
}
