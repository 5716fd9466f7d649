// Times the evaluation of compiled rules against filtrex and both packages called cel-js.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { compileRule } from 'realmgate/rules';

const ids = Array.from({ length: 50 }, (_, index) => index * 2).join(', ');

/** Each condition as a rule, and as filtrex and CEL write it. filtrex has no row filter and no bigints. */
const CONDITIONS = {
  'one test': { rule: 'level >= 30', filtrex: 'level >= 30', cel: 'level >= 30' },
  logic: {
    rule: 'level > 10 && (vip >= 3 || gold > 5000) && !(level == 40)',
    filtrex: 'level > 10 and (vip >= 3 or gold > 5000) and not (level == 40)',
    cel: 'level > 10 && (vip >= 3 || gold > 5000) && !(level == 40)',
  },
  arithmetic: {
    rule: '(level * 100 + vip * 250 + gold) % 7 == 0 || gold - level * level > 4000',
    filtrex: '(level * 100 + vip * 250 + gold) mod 7 == 0 or gold - level * level > 4000',
    cel: '(level * 100 + vip * 250 + gold) % 7 == 0 || gold - level * level > 4000',
  },
  strings: {
    rule: "job in ('mage', 'priest') && level between (20, 60)",
    filtrex: 'job in ("mage", "priest") and level >= 20 and level <= 60',
    cel: 'job in ["mage", "priest"] && level >= 20 && level <= 60',
  },
  'list of 50': { rule: `level in (${ids})`, filtrex: `level in (${ids})`, cel: `level in [${ids}]` },
  function: {
    rule: '{isopen, job} && level > 10',
    filtrex: 'isopen(job) and level > 10',
    cel: 'isopen(job) && level > 10',
  },
  'set of 40': { rule: '[bag, quality > 10] > 18', cel: 'size(bag.filter(item, item.quality > 10)) > 18' },
  'small bigint': { rule: 'coins >= 5000', cel: 'coins >= 5000', hasBigints: true },
  '64 bits': { rule: 'account % 10 < 5', cel: 'account % 10 < 5', hasBigints: true },
};

/** A seeded source of whole numbers below a limit. */
function dice() {
  let seed = 1;
  return (limit) => (seed = (seed * 48271) % 2147483647) % limit;
}

/** A table of different rules that take turns, as quests do, so that none of them gets hot. */
function inTurn(writeRule) {
  const below = dice();
  return Array.from({ length: 2000 }, () => writeRule(below)).map((rule) => ({
    rule,
    filtrex: rule,
    cel: rule.replaceAll(' and ', ' && ').replaceAll(' or ', ' || '),
  }));
}

const TABLES = {
  '2,000 of one shape': inTurn((below) => `level > ${below(80)} and (vip >= ${below(6)} or gold > ${below(10_000)})`),
  '2,000 of any shape': inTurn((below) => {
    const name = () => ['level', 'vip', 'gold'][below(3)];
    const test = () =>
      `${name()}${below(5) ? '' : ` + ${name()}`} ${['>', '>=', '<', '==', '!='][below(5)]} ${below(80)}`;
    return Array.from({ length: 1 + below(4) }, test).reduce((a, b) => `${a} ${below(3) ? 'and' : 'or'} ${b}`);
  }),
  '2,000 different formulas': inTurn((below) => {
    const term = () => ['level', 'vip', 'gold', 1 + below(50)][below(4)];
    return `${Array.from({ length: 3 + below(3) }, term).reduce((a, b) => `${a} ${'+-*'[below(3)]} ${b}`)} > ${below(5000)}`;
  }),
};

const isopen = (name) => name === 'mage' || name === 'rogue';

const VOCABULARY = {
  values: {
    level: (player) => player.level,
    vip: (player) => player.vip,
    gold: (player) => player.gold,
    job: (player) => player.job,
    coins: (player) => player.coins,
    account: (player) => player.account,
  },
  sets: { bag: { rows: (player) => player.bag, fields: { quality: (item) => item.quality } } },
  functions: { isopen: (_, name) => isopen(name) },
};

/** The same players for every engine, with integers in the form that it prefers. */
function makePlayers(integer) {
  const below = dice();
  return Array.from({ length: 256 }, () => ({
    level: integer(below(80)),
    vip: integer(below(6)),
    gold: integer(below(10_000)),
    job: ['mage', 'rogue', 'priest', 'knight'][below(4)],
    coins: BigInt(below(10_000)),
    account: 2n ** 62n + BigInt(below(1e9)),
    bag: Array.from({ length: 40 }, () => ({ quality: integer(below(20)) })),
  }));
}

/** Imports the peers through a module inside their folder, so that Node resolves them as it does for their users. */
async function importPeers(folder) {
  const scratch = mkdtempSync(join(resolve(folder), 'bench-'));
  const file = join(scratch, 'peers.mjs');
  const names = { filtrex: 'filtrex', cel: 'cel-js', bachmann: '@marcbachmann/cel-js' };
  writeFileSync(
    file,
    Object.entries(names)
      .map(([as, name]) => `export * as ${as} from '${name}';`)
      .join('\n'),
  );
  try {
    return await import(pathToFileURL(file));
  } finally {
    rmSync(scratch, { recursive: true });
  }
}

/** Every engine compiles ahead, and with declared types where it takes them. */
async function peerEngines(folder) {
  const { filtrex, cel, bachmann } = await importPeers(folder);
  const environment = new bachmann.Environment().registerFunction('isopen(string): bool', isopen);
  for (const name of ['level', 'vip', 'gold', 'coins', 'account']) environment.registerVariable(name, 'int');
  environment.registerVariable('job', 'string').registerVariable('bag', 'list<map<string, int>>');
  const functions = { isopen };
  return {
    filtrex: {
      players: makePlayers(Number),
      compile: (it) => it.filtrex && filtrex.compileExpression(it.filtrex, { extraFunctions: functions }),
    },
    'cel-js': {
      players: makePlayers(Number),
      compile(it) {
        if (it.hasBigints) return undefined;
        const { cst } = cel.parse(it.cel);
        return (player) => cel.evaluate(cst, player, functions);
      },
    },
    '@marcbachmann/cel-js': { players: makePlayers(BigInt), compile: (it) => environment.parse(it.cel) },
  };
}

/** CPU nanoseconds for one evaluation. All engines share this call site, so none is inlined into the loop. */
function time({ cases, passes }, milliseconds) {
  const start = process.cpuUsage();
  let [calls, microseconds, batch] = [0, 0, 1];
  while (microseconds < milliseconds * 1000) {
    let passed = 0;
    for (let round = 0; round < batch; round++) for (const { test, player } of cases) if (test(player)) passed++;
    if (passed !== passes * batch) throw new Error('An engine changed its answer.');
    calls += batch * cases.length;
    batch *= 2;
    const { user, system } = process.cpuUsage(start);
    microseconds = user + system;
  }
  return (microseconds * 1000) / calls;
}

/** A run for each engine that can express the condition. They must all give the same answers. */
function runsOf(engines, condition, sources) {
  const runs = Object.entries(engines).flatMap(([name, { players, compile }]) => {
    const tests = sources.map(compile);
    if (!tests[0]) return [];
    const cases = Array.from({ length: Math.max(tests.length, players.length) }, (_, index) => ({
      test: tests[index % tests.length],
      player: players[index % players.length],
    }));
    const answers = cases.map(({ test, player }) => test(player));
    return { name, cases, answers, passes: answers.filter(Boolean).length, times: [] };
  });
  const dissenter = runs.find(({ answers }) => answers.join() !== runs[0].answers.join());
  if (dissenter) throw new Error(`${dissenter.name} answers "${condition}" differently.`);
  return runs;
}

/**
 * Gives a row for each condition: the median nanoseconds of each engine over interleaved rounds, and how many times
 * faster than the best peer Realmgate is. Without `peers`, a folder in which they are installed, it runs alone.
 */
export async function benchRules({ peers, rounds = 7, milliseconds = 20 } = {}) {
  const engines = {
    realmgate: { players: makePlayers(Number), compile: (it) => compileRule(it.rule, VOCABULARY).test },
    ...(peers && (await peerEngines(peers))),
  };
  const rows = Object.entries({ ...CONDITIONS, ...TABLES }).map(([condition, sources]) => ({
    condition,
    runs: runsOf(engines, condition, [sources].flat()),
  }));
  // An engine's code is shared by its rules, and slows down once it has met every kind, as it would in a game.
  for (const { runs } of rows) for (const run of runs) time(run, milliseconds);
  return rows.map(({ condition, runs }) => {
    for (let round = 0; round < rounds; round++) for (const run of runs) run.times.push(time(run, milliseconds));
    const medians = runs.map(({ name, times }) => [name, times.sort((a, b) => a - b)[rounds >> 1]]);
    const [ours, ...theirs] = medians.map(([, nanoseconds]) => nanoseconds);
    return { condition, ...Object.fromEntries(medians), ...(peers && { ratio: Math.min(...theirs) / ours }) };
  });
}
