// Writes docs/reference/api/ from the type declarations in dist/, with one page for each entry of the package.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { relative, sep } from 'node:path';
import { format } from 'prettier';
import ts from 'typescript';

const FOLDER = process.argv[2] ?? 'docs/reference/api';

/** What each folder of src/ is called in a page's table of contents. */
const TOPICS = {
  plugins: 'Plugins',
  game: 'Channels and sessions',
  'game-data': 'Game data',
  gateway: 'The lobby and pages',
  http: 'HTTP',
  store: 'Storage',
  stats: 'Metrics',
  wire: 'Messages and errors',
  app: 'Embedding',
  csharp: 'C#',
};

const { exports, prettier } = JSON.parse(readFileSync('package.json', 'utf8'));
const entries = Object.entries(exports).filter(([, { types }]) => types);
const program = ts.createProgram(
  entries.map(([, { types }]) => types),
  { module: ts.ModuleKind.NodeNext, strict: true, types: [] },
);
const checker = program.getTypeChecker();

const resolved = (symbol) => (symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol);
const pathOf = (symbol) => relative('.', symbol.declarations[0].getSourceFile().fileName).split(sep);
const isOurs = (symbol) => symbol.declarations?.length > 0 && pathOf(symbol)[0] === 'dist';
const isDescribed = ({ flags }) =>
  flags & (ts.SymbolFlags.Interface | ts.SymbolFlags.TypeAlias | ts.SymbolFlags.Function);
const isService = ({ flags }) => flags & ts.SymbolFlags.Interface && flags & ts.SymbolFlags.Variable;
const isOverloaded = ({ flags, declarations }) => flags & ts.SymbolFlags.Function && declarations.length > 1;
const commentOf = (declaration) => ts.getJSDocCommentsAndTags(declaration).at(-1);
/** The names under which symbols are exported, which may differ from those in their own files. */
const names = new Map();
const nameOf = (symbol) => names.get(symbol) ?? symbol.name;
const byName = (a, b) => nameOf(a).localeCompare(nameOf(b), 'en');
const isHidden = (node) =>
  (node.name && ts.isPrivateIdentifier(node.name)) ||
  node.modifiers?.some(({ kind }) => kind === ts.SyntaxKind.PrivateKeyword) ||
  ts.getJSDocTags(node).some(({ tagName }) => tagName.text === 'internal');

/** The package's own symbols that a symbol's declarations name. */
function namedBy(symbol) {
  const found = new Set();
  function visit(node) {
    if (isHidden(node)) return;
    const named = ts.isIdentifier(node) && checker.getSymbolAtLocation(node);
    if (named && isOurs(resolved(named))) found.add(resolved(named));
    ts.forEachChild(node, visit);
  }
  symbol.declarations.forEach(visit);
  found.delete(symbol);
  return [...found].sort(byName);
}

const pages = entries.map(([subpath, { types }]) => {
  const aliases = checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(types))).sort(byName);
  for (const alias of aliases) names.set(resolved(alias), alias.name);
  return {
    entry: `realmgate${subpath.slice(1)}`,
    file: `${subpath.slice(2) || 'server'}.md`,
    exported: aliases.map(resolved).filter(isOurs),
    borrowed: aliases.filter((alias) => !isOurs(resolved(alias))).map(({ name }) => name),
    others: [],
  };
});

// Each symbol is described once: on the first page that exports it, or else on the first whose signatures need it.
// The server's types build on packets and rules, so those two pages come first.
const isLibrary = ({ file }) => Number(['packets.md', 'rules.md'].includes(file));
pages.sort((a, b) => isLibrary(b) - isLibrary(a));
const homes = new Map(pages.toReversed().flatMap((page) => page.exported.map((symbol) => [symbol, page])));
for (const page of pages) {
  const own = page.exported.filter((symbol) => homes.get(symbol) === page);
  const pending = [...own];
  for (const symbol of pending) {
    for (const named of namedBy(symbol).filter((one) => isDescribed(one) && !homes.has(one))) {
      if (page.others.some((other) => codeOf(other) === codeOf(named))) continue;
      homes.set(named, page);
      pending.push(named);
      page.others.push(named);
    }
  }
  page.symbols = [...own, ...page.others.sort(byName)];
}

function linkTo(symbol, from) {
  const home = homes.get(symbol);
  // Headings that differ only by letter case get numbered anchors.
  const slug = nameOf(symbol).toLowerCase();
  const place = home.symbols.filter((other) => nameOf(other).toLowerCase() === slug).indexOf(symbol);
  return `[\`${nameOf(symbol)}\`](${home === from ? '' : home.file}#${slug}${place ? `-${place}` : ''})`;
}

function textOf(declaration) {
  if (ts.isVariableDeclaration(declaration)) return `const ${declaration.getText()};`;
  let text = declaration.getText();
  for (const member of declaration.members?.filter(isHidden) ?? []) text = text.replace(member.getFullText(), '');
  // An alias of a schema's type says nothing until it is written out.
  if (ts.isTypeAliasDeclaration(declaration) && /z\.(in|out)put<typeof|\(typeof [A-Z_]+\)/.test(text)) {
    const flags = ts.TypeFormatFlags.NoTruncation | ts.TypeFormatFlags.InTypeAlias;
    const whole = checker.typeToString(checker.getTypeAtLocation(declaration), undefined, flags);
    if (whole.length < 2000) text = `type ${declaration.name.text} = ${whole.replaceAll(' | undefined', '')};`;
  }
  return text.replace(/^(export )?(declare )?/, '');
}

function codeOf(symbol) {
  const texts = symbol.declarations
    .filter((declaration) => !(isService(symbol) && ts.isVariableDeclaration(declaration)))
    .map(
      (declaration) =>
        (isOverloaded(symbol) ? `${commentOf(declaration)?.getText() ?? ''}\n` : '') + textOf(declaration),
    );
  return texts.join('\n').replace(/import\(".*?"\)\./g, '');
}

async function describe(symbol, page) {
  const comments = symbol.declarations.flatMap((declaration) => commentOf(declaration) ?? []);
  if (comments.length === 0 && page.exported.includes(symbol)) console.warn(`${symbol.name} has no TSDoc.`);
  const about = isOverloaded(symbol) ? [] : comments.map(({ comment }) => ts.getTextOfJSDocComment(comment));
  if (nameOf(symbol) !== symbol.name) about.push(`Signatures call it \`${symbol.name}\`.`);
  if (isService(symbol)) about.push(`This is a service: a plugin gets it with \`use(${symbol.name})\`.`);
  const code = await format(codeOf(symbol), { ...prettier, parser: 'typescript', objectWrap: 'collapse' });
  const links = namedBy(symbol).filter((named) => homes.has(named) && !(isService(symbol) && named.name === 'Service'));
  const see = links.length > 0 ? [`See ${links.map((named) => linkTo(named, page)).join(', ')}.`] : [];
  return [`### ${nameOf(symbol)}`, ...about, `\`\`\`ts\n${code}\`\`\``, ...see].join('\n\n');
}

function contentsOf(page) {
  const topics = new Map();
  for (const symbol of page.exported) {
    const folder = pathOf(symbol)[2];
    const topic = TOPICS[folder] ?? folder[0].toUpperCase() + folder.slice(1);
    topics.set(topic, [...(topics.get(topic) ?? []), linkTo(symbol, page)]);
  }
  const rows = Array.from(topics, ([topic, links]) => `| ${topic} | ${links.join(', ')} |`).sort();
  if (page.borrowed.length > 0) rows.push(`| From other packages | \`${page.borrowed.join('`, `')}\` |`);
  return ['| Topic | Exports |', '|---|---|', ...rows].join('\n');
}

mkdirSync(FOLDER, { recursive: true });
for (const page of pages) {
  const parts = [
    '<!-- `npm run docs` writes this page from the TSDoc in src/. Edit that, and not this. -->',
    `# \`${page.entry}\``,
    `This page has the signature of everything that \`${page.entry}\` exports.`,
    contentsOf(page),
    '## All exports',
  ];
  for (const symbol of page.symbols) {
    if (symbol === page.others[0])
      parts.push('## Other types', 'The signatures above use these, which are not exported.');
    parts.push(await describe(symbol, page));
  }
  writeFileSync(`${FOLDER}/${page.file}`, `${parts.join('\n\n')}\n`);
}
