// Bundles each page in public/ (a folder with an index.html, a main.ts and perhaps a main.css) into dist/public/.
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';

const BUNDLED = ['preact', 'uplot'];

cpSync('public', 'dist/public', { recursive: true, filter: (path) => !/(\.tsx?|styles|views)$/.test(path) });
await build({
  entryPoints: ['public/**/main.ts', 'public/**/main.css'],
  outbase: 'public',
  outdir: 'dist/public',
  bundle: true,
  minify: true,
  target: 'es2022',
});
const licences = BUNDLED.map((name) => `${name}\n\n${readFileSync(`node_modules/${name}/LICENSE`, 'utf8')}`);
writeFileSync('dist/public/dashboard/licences.txt', licences.join('\n\n'));
