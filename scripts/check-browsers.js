// Fails if code that reaches a player's browser uses something that the oldest browsers which we support lack.
// A bundler can rewrite syntax for them, but not a missing function or a regular expression.
import { existsSync, readdirSync } from 'node:fs';
import { createRequire } from 'node:module';
import { relative } from 'node:path';
import { build } from 'esbuild';
import ts from 'typescript';

const OLDEST = { chrome: 90, chrome_android: 90, safari: 15, safari_ios: 15 };
const PAGES = readdirSync('examples')
  .map((name) => `examples/${name}/page/main.ts`)
  .filter(existsSync);
const ENTRIES = ['src/client/index.ts', 'src/packets/index.ts', 'src/rules/index.ts', ...PAGES];
/** Where it is missing it reads as `undefined`, as it may anywhere. */
const HARMLESS = ['cause'];

const { api, javascript } = createRequire(import.meta.url)('@mdn/browser-compat-data');

/** The project's files that have code in a bundle for the browser. */
async function filesOf(entryPoints) {
  const { metafile } = await build({
    entryPoints,
    outdir: 'unused',
    write: false,
    bundle: true,
    format: 'esm',
    metafile: true,
    external: ['socket.io-client', 'iconv-lite', 'zod'],
  });
  const inputs = Object.values(metafile.outputs).flatMap(({ inputs }) => Object.entries(inputs));
  return [...new Set(inputs.filter(([, { bytesInOutput }]) => bytesInOutput > 0).map(([path]) => path))];
}

/** MDN's entry for a global or a member that TypeScript's own libraries declare. */
function featureOf(name, declaration) {
  const holder = ts.findAncestor(declaration.parent, (node) => node.name !== undefined);
  if (!holder) return javascript.builtins[name] ?? api[name] ?? api.Window[name];
  const owner = holder.name.text.replace(/^Readonly|Constructor$/, '');
  if (ts.isVariableDeclaration(holder)) return api[owner]?.[`${name}_static`];
  const builtIn = /^(Big)?(Int|Uint|Float)\d+\w*Array$/.test(owner)
    ? 'TypedArray'
    : owner.replace(/^IteratorObject$/, 'Iterator');
  return javascript.builtins[owner]?.[name] ?? javascript.builtins[builtIn]?.[name] ?? api[owner]?.[name];
}

const hasHad = (version) => (support) =>
  !support.flags && !support.prefix && parseFloat(String(support.version_added).replace('≤', '')) <= version;

const lackedBy = ({ __compat: { support } }) =>
  Object.entries(OLDEST).filter(([browser, version]) => ![support[browser] ?? []].flat().some(hasHad(version)));

const files = await filesOf(ENTRIES);
const { config } = ts.readConfigFile('tsconfig.json', ts.sys.readFile);
const { options } = ts.convertCompilerOptionsFromJson(
  { ...config.compilerOptions, lib: ['ESNext', 'DOM'], types: [] },
  '.',
);
const program = ts.createProgram(files, { ...options, pathsBasePath: process.cwd() });
const checker = program.getTypeChecker();

function symbolOf(node) {
  const { parent } = node;
  const isDestructured = ts.isBindingElement(parent) && (parent.propertyName ?? parent.name) === node;
  return isDestructured
    ? checker.getTypeAtLocation(parent.parent).getProperty(node.text)
    : checker.getSymbolAtLocation(node);
}

/** What a node uses: a name for the message, and MDN's entry if it has one. */
function useIn(node) {
  if (ts.isRegularExpressionLiteral(node)) {
    if (/\(\?<[=!]/.test(node.text)) return ['lookbehind', javascript.regular_expressions.lookbehind_assertion];
    return /\/\w*v\w*$/.test(node.text) ? ['flag v', javascript.builtins.RegExp.unicodeSets] : [];
  }
  const declarations = (ts.isIdentifier(node) && symbolOf(node)?.declarations) || [];
  const declaration = declarations.find((one) => program.isSourceFileDefaultLibrary(one.getSourceFile()));
  return declaration ? [node.text, featureOf(node.text, declaration)] : [];
}

function check(node) {
  if (ts.isTypeNode(node) && !ts.isExpressionWithTypeArguments(node)) return;
  ts.forEachChild(node, check);
  const [name, feature] = useIn(node);
  const [lacking] = feature?.__compat ? lackedBy(feature) : [];
  if (!lacking || HARMLESS.includes(name)) return;
  const source = node.getSourceFile();
  const { line } = source.getLineAndCharacterOfPosition(node.getStart());
  console.error(`${relative('.', source.fileName)}:${line + 1}: ${lacking.join(' ')} has no ${name}`);
  process.exitCode = 1;
}

for (const file of files) check(program.getSourceFile(file));
