import { createRequire } from 'node:module';
import { compileFunction } from 'node:vm';
import { bundle, type Provided } from './bundle.js';
import { SourceMaps } from './source-maps.js';

/**
 * Runs a TypeScript or JavaScript file with its own imports, afresh each time, and gives its exports.
 * `provided` maps package names to the modules that stand for them, so that user code shares this program's copy.
 * `files` gets the path of each file that is read.
 */
export async function loadModule(
  path: string,
  provided: Provided,
  { maps = new SourceMaps(), files = new Set<string>() } = {},
): Promise<Record<string, unknown>> {
  const { code, map, modules } = await bundle(path, provided, files);
  const requireBeside = createRequire(path);
  const require = (name: string): unknown => modules.get(name) ?? requireBeside(name);
  const module = { exports: {} };
  const run = compileFunction(code, ['module', 'exports', 'require'], { filename: maps.add(path, map) });
  try {
    Reflect.apply(run, undefined, [module, module.exports, Object.assign(require, { resolve: requireBeside.resolve })]);
  } catch (error) {
    maps.restore(error);
    throw error;
  }
  return module.exports;
}
