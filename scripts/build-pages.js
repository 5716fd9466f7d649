// Bundles each page in public/ (a folder with an index.html, a main.ts and perhaps a main.css) into dist/public/.
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';

const LICENCES = {
  dashboard: ['preact/LICENSE', 'uplot/LICENSE'],
  inspector: ['@exodus/bytes/LICENSE', 'iconv-lite/LICENSE', 'idb-keyval/LICENCE', 'papaparse/LICENSE', 'zod/LICENSE'],
};

cpSync('public', 'dist/public', { recursive: true, filter: (path) => !/(\.tsx?|styles|views)$/.test(path) });
await build({
  entryPoints: ['public/**/main.ts', 'public/**/main.css'],
  outbase: 'public',
  outdir: 'dist/public',
  bundle: true,
  minify: true,
  target: 'es2022',
});
for (const [page, files] of Object.entries(LICENCES)) {
  const licences = files.map((file) => `${file}\n\n${readFileSync(`node_modules/${file}`, 'utf8')}`);
  writeFileSync(`dist/public/${page}/licences.txt`, licences.join('\n\n'));
}
