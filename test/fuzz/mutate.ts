// Inputs that are nearly right get further into a parser than noise does, so most start from a good sample.

const EDGES = ['00', '01', '7f', '80', 'ff', '0a', 'ffff', '0080', 'ffffff7f', 'ffffffff', '00000080', 'ffffffff0f'];
const CHARACTERS = [...'\0\t\r\n \u00a0\ufeff\u2028\u202e"\'`\\/*#$%&<>[]{}(),:;=|-é小😀', '\ud800', '\r\n'];
const NAMES = ['__proto__', 'constructor', 'toString', 'toJSON', 'length', 'then', '_placeholder'];
const NUMBERS = [0, -1, 1, 2, 0.5, 255, 256, 65535, 65536, 2 ** 31, -(2 ** 31), 2 ** 32, 2 ** 53, 1e308, 1e-320];

/** Up to a few edits of a string or a buffer, which `join` puts together again. */
function edit(random, samples, insertion, join) {
  let input = random.pick(samples);
  for (let edits = random.size(8) - Number(random.chance(0.1)); edits > 0; edits--) {
    const at = random.int(input.length + 1);
    const end = at + random.size(Math.min(64, input.length));
    const other = random.pick(samples);
    const from = random.int(other.length);
    const added = insertion();
    const copies = () =>
      join(Array(random.size(random.chance(0.03) ? 20_000 : 8)).fill(random.pick([added, input.slice(at, end)])));
    const [middle, rest] = random.pick([
      () => [added, at],
      () => [added, at + added.length],
      () => [added, at + added.length],
      () => [join([]), random.chance(0.2) ? input.length : end],
      () => [other.slice(from, from + random.size(200)), random.pick([at, end])],
      () => [copies(), at],
    ])();
    input = join([input.slice(0, at), middle, input.slice(rest)]).slice(0, 200_000);
  }
  return input;
}

export function mutateBytes(random, samples) {
  const insertion = () =>
    random.pick([Buffer.from(random.pick(EDGES), 'hex'), random.bytes(random.size(4)), Buffer.of(random.int(24))]);
  return edit(random, samples, insertion, Buffer.concat);
}

/** The samples' own words are the format's dictionary. */
export function textMutator(samples) {
  const words = [...new Set(samples.join(' ').match(/\w+|[^\w\s]{1,3}/g))];
  return (random) => {
    const insertion = () => String(random.pick(random.pick([words, words, words, CHARACTERS, NAMES, NUMBERS])));
    return edit(random, samples, insertion, (parts) => parts.join(''));
  };
}

/** Any JSON value. No string in it is a path, since some routes load what a path names. */
export function junk(random, words = [], depth = 0) {
  const text = () =>
    random
      .pick([
        () => random.pick(NAMES),
        () => random.pick(words) ?? '',
        () => random.list(6, () => random.pick(CHARACTERS)).join(''),
        () => random.pick(CHARACTERS).repeat(random.size(20_000)),
        () => String(random.pick(NUMBERS)),
      ])()
      .replace(/[/\\]|\.\./g, '_');
  const inner = () => junk(random, words, depth + 1);
  const leaves = [text, text, () => random.pick(NUMBERS), () => random.pick([null, true, false, ''])];
  const branches = [
    () => random.list(3, inner),
    () => Object.fromEntries(random.list(3, () => [text(), inner()])),
    () => Array.from({ length: random.size(300) }).reduce((nested) => [nested], []),
  ];
  return random.pick(depth < 3 ? [...leaves, ...branches] : leaves)();
}

/** A copy of a JSON value with a part or two changed, added or left out. */
export function mutateJson(random, value, words) {
  if (typeof value !== 'object' || value === null || random.chance(0.05)) return junk(random, words);
  const entries = Object.entries(value);
  const at = random.int(entries.length);
  const roll = random.next();
  if (entries.length === 0 || roll < 0.1) entries.push([random.pick([...NAMES, ...words]), junk(random, words)]);
  else if (roll < 0.2) entries.splice(at, 1);
  else entries[at] = [entries[at][0], mutateJson(random, entries[at][1], words)];
  const changed = Array.isArray(value) ? entries.map(([, item]) => item) : Object.fromEntries(entries);
  return random.chance(0.1) ? mutateJson(random, changed, words) : changed;
}

/** The bytes in pieces, as a network might deliver them. */
export function split(random, bytes) {
  const pieces = [];
  for (let at = 0; at < bytes.length;) pieces.push(bytes.subarray(at, (at += random.size(bytes.length))));
  return pieces;
}
