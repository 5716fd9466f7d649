// Bundles each page in public/ (a folder with an index.html and a main.ts) into dist/public/.
import { cpSync } from 'node:fs';
import { build } from 'esbuild';

cpSync('public', 'dist/public', { recursive: true, filter: (path) => !path.endsWith('.ts') });
await build({
  entryPoints: ['public/**/main.ts'],
  outbase: 'public',
  outdir: 'dist/public',
  bundle: true,
  minify: true,
  target: 'es2022',
});
