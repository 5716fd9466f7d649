import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { pathToFileURL } from 'node:url';
import { compileFunction } from 'node:vm';
import { messageOf, RealmgateError } from '../wire/index.js';

/**
 * Runs a TypeScript or JavaScript file with its own imports, afresh each time, and gives its exports.
 * `provided` maps package names to the modules that stand for them, so that user code shares this program's copy.
 */
export async function loadModule(path: string, provided: Record<string, object>): Promise<Record<string, unknown>> {
  const { build } = await import('esbuild');
  const { outputFiles } = await build({
    entryPoints: [path],
    bundle: true,
    write: false,
    packages: 'external',
    external: Object.keys(provided),
    platform: 'node',
    format: 'cjs',
    target: 'node20',
    logLevel: 'silent',
    banner: { js: '"use strict";' },
    define: { 'import.meta.url': JSON.stringify(pathToFileURL(path).href) },
  }).catch((error: unknown) => {
    throw new RealmgateError('plugin', `Cannot compile ${path}: ${messageOf(error)}`, { cause: error });
  });
  const requireBeside = createRequire(path);
  const require = (name: string): unknown => (Object.hasOwn(provided, name) ? provided[name] : requireBeside(name));
  const module = { exports: {} };
  const parameters = ['module', 'exports', 'require', '__filename', '__dirname'];
  const run = compileFunction(outputFiles[0]?.text ?? '', parameters, { filename: path });
  Reflect.apply(run, undefined, [module, module.exports, require, path, dirname(path)]);
  return module.exports;
}
