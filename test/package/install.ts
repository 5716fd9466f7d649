import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';

/**
 * Packs the built package and installs it in a project under `folder`, whose path it gives. It needs no registry: the
 * dependencies that the package declares, and no others, are linked from this checkout.
 */
export function installPacked(folder) {
  const manifest = JSON.parse(readFileSync('package.json', 'utf8'));
  // From a copy with no scripts, since packing would otherwise build again under the other tests' feet.
  const source = join(folder, 'source');
  for (const path of manifest.files) cpSync(path, join(source, path), { recursive: true });
  writeFileSync(join(source, 'package.json'), JSON.stringify({ ...manifest, scripts: {} }));
  const [{ filename }] = JSON.parse(execFileSync('npm', ['pack', '--json'], { cwd: source, encoding: 'utf8' }));

  const project = join(folder, 'project');
  const installed = join(project, 'node_modules/realmgate');
  mkdirSync(installed, { recursive: true });
  execFileSync('tar', ['-xzf', join(source, filename), '-C', installed, '--strip-components=1']);
  for (const name of [...Object.keys(manifest.dependencies), '@types/node']) {
    const link = join(project, 'node_modules', name);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(resolve('node_modules', name), link, 'junction');
  }
  cpSync('test/package/fixtures/consumer', project, { recursive: true });
  writeFileSync(join(project, 'package.json'), JSON.stringify({ type: 'module', dependencies: { realmgate: '*' } }));
  return project;
}
