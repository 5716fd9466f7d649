// npm run fuzz -- [--seconds 60] [--seed 1] [--from 0] [target…]
// The targets share the time. They run in a child process, so that a hang or a crash is reported with its input.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, openSync, readFileSync, rmSync, writeSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { parsers, servers } from './targets.ts';
import { attempt, inputOf, show } from './trial.ts';

const HEAP_MIB = 512;
const MEMORY_MIB = 1024;
/** For one input. */
const CPU_MS = 2000;
const HANG_MS = 30_000;

const targets = { ...parsers, ...servers };
const option = (value) => ({ type: 'string', default: String(value) });
const { values, positionals } = parseArgs({
  options: { seconds: option(60), seed: option(1), from: option(0), progress: option('') },
  allowPositionals: true,
});
const [seconds, seed, from] = [values.seconds, values.seed, values.from].map(Number);
const names = positionals.length > 0 ? positionals : Object.keys(targets);

function cpuMs() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

/** Notes each input's number in a file before it runs, which is all that outlives a crash. */
async function fuzz(name, progress) {
  const target = await targets[name]();
  let [number, taken, slowest] = [from, 0, 0];
  const end = performance.now() + (seconds * 1000) / names.length;
  do {
    writeSync(progress, `${name} ${number}`.padEnd(64), 0);
    const input = inputOf(target, seed, number++);
    const before = cpuMs();
    taken += await attempt(target, input);
    slowest = Math.max(slowest, cpuMs() - before);
    if (slowest > CPU_MS) throw new Error(`It took ${Math.round(slowest)} ms of CPU time.`);
    if (process.resourceUsage().maxRSS > MEMORY_MIB * 1024) throw new Error(`It took over ${MEMORY_MIB} MiB.`);
    if (number % 100 === 0) await new Promise(setImmediate);
  } while (performance.now() < end);
  await target.stop?.();
  console.log(`${name}: ${number - from} inputs, ${taken} taken, the slowest ${Math.ceil(slowest)} ms`);
}

async function supervise() {
  const folder = mkdtempSync(join(tmpdir(), 'realmgate-fuzz-'));
  const file = join(folder, 'progress');
  const read = () => readFileSync(file, { encoding: 'utf8', flag: 'a+' }).trim();
  const child = fork(process.argv[1], [...process.argv.slice(2), '--progress', file], {
    execArgv: [...process.execArgv, `--max-old-space-size=${HEAP_MIB}`],
    env: { ...process.env, TMPDIR: folder },
  });
  let last;
  const watchdog = setInterval(() => {
    if (last && last === read()) child.kill('SIGKILL');
    last = read();
  }, HANG_MS);
  const [code, signal] = await once(child, 'exit');
  clearInterval(watchdog);
  const [name, number] = read().split(' ');
  rmSync(folder, { recursive: true });
  process.exitCode = code === 0 ? 0 : 1;
  if (code === 0 || !name) return;
  const target = await targets[name]();
  console.log(`${name} ${signal === 'SIGKILL' ? 'hung' : 'failed'} on ${show(inputOf(target, seed, Number(number)))}`);
  console.log(`Again: npm run fuzz -- --seed ${seed} --from ${number} --seconds 0 ${name}`);
  await target.stop?.();
}

if ([seconds, seed, from].some(Number.isNaN) || names.some((name) => !Object.hasOwn(targets, name))) {
  console.error(`--seconds, --seed and --from take numbers. The targets are: ${Object.keys(targets).join(', ')}`);
  process.exitCode = 2;
} else if (values.progress) {
  const progress = openSync(values.progress, 'w');
  for (const name of names) await fuzz(name, progress);
} else await supervise();
