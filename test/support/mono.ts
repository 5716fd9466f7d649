// Compiles C# against clients/csharp and runs it.
import { execFile, spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { promisify } from 'node:util';
import { catalogOf, generateCsharp } from 'realmgate/packets';
import { onTestFinished } from 'vitest';
import { Ask } from '../calls/support.js';
import { Inbox } from './clients.js';
import { findProgram } from './programs.js';

const root = resolve(import.meta.dirname, '../..');
const runtime = join(root, 'clients/csharp/Runtime');
const cache = join(root, 'node_modules/.cache/realmgate-mono');
const [mcs, mono] = [findProgram('mcs'), findProgram('mono')];

/** For `describe.skipIf(!hasMono)`. */
export const hasMono = Boolean(mcs && mono);

export const runtimeFiles = () =>
  readdirSync(runtime, { recursive: true })
    .filter((name) => name.endsWith('.cs'))
    .map((name) => join(runtime, name));

const read = (path) => readFileSync(path, 'utf8');
export const fixture = (name) => read(join(root, 'test/csharp/fixtures', name));

/** Compiles these texts into a program that uses the client as a library, and gives its path. Any warning fails. */
export async function compile(...sources) {
  const key = JSON.stringify([sources, runtimeFiles().map(read)]);
  const folder = join(cache, createHash('sha256').update(key).digest('hex').slice(0, 24));
  const program = join(folder, 'Program.exe');
  if (existsSync(program)) return program;
  mkdirSync(cache, { recursive: true });
  const draft = mkdtempSync(join(cache, 'draft-'));
  const build = (...words) => promisify(execFile)(mcs, ['-warnaserror', '-optimize', ...words], { cwd: draft });
  try {
    sources.forEach((source, index) => writeFileSync(join(draft, `${index}.cs`), source));
    await build('-target:library', '-out:Realmgate.dll', ...runtimeFiles());
    await build('-r:Realmgate.dll', '-out:Program.exe', ...sources.map((_, index) => `${index}.cs`));
    if (!existsSync(program)) renameSync(draft, folder);
    return program;
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
}

/** Starts a program, which is ended after the test. `lines` is its output, and `exited` rejects if it fails. */
export function run(program, words = [], env = {}) {
  const child = spawn(mono, [program, ...words], { env: { ...process.env, LC_ALL: 'C.UTF-8', ...env } });
  const lines = new Inbox();
  const output = createInterface(child.stdout).on('line', lines.push);
  let errors = '';
  child.stderr.on('data', (text) => (errors += text));
  child.stdin.on('error', () => {});
  onTestFinished(() => void child.kill('SIGKILL'));
  const exited = once(child, 'close').then(([code]) => {
    if (code) throw new Error(`The C# program ended with ${code}: ${errors}`);
    return lines.all;
  });
  return { child, lines, output, exited };
}

/**
 * A `RealmgateClient` in a process of its own. `ask(command, fields)` calls it and gives the result or `{ error }`.
 * `frames` has what it receives, and `events` has `{ event, … }` for all else. See test/csharp/fixtures/Puppet.cs.
 */
export async function csharpClient(url, options = {}, env = {}) {
  const json = ['JsonReader', 'JsonWriter'].map((name) => read(join(runtime, `Lobby/${name}.cs`)));
  const program = await compile(fixture('Puppet.cs'), generateCsharp(catalogOf([Ask])), ...json);
  const { child, output, exited } = run(program, [url, JSON.stringify(options)], env);
  const [frames, events, waiting] = [new Inbox(), new Inbox(), []];
  output.on('line', (line) => {
    const message = JSON.parse(line);
    if ('answer' in message) waiting[message.answer](message.value);
    else if (message.event === 'frame') frames.push(Buffer.from(message.bytes, 'base64'));
    else events.push(message);
  });
  const ask = (command, fields = {}) =>
    new Promise((resolve) => {
      child.stdin.write(`${JSON.stringify({ ...fields, command, ask: waiting.push(resolve) - 1 })}\n`);
    });
  return {
    child,
    exited,
    frames,
    events,
    ask,
    next: (name) => events.next(({ event }) => event === name),
    send: (bytes) => ask('send', { bytes: Buffer.from(bytes).toString('base64') }),
  };
}

/** Joins with the C# client. Like the plain clients, it has `id`, `send(frame)` and `frames`. */
export async function joinCsharp(gate, request = {}, options = {}) {
  const client = await csharpClient(gate.url, options);
  const seat = await client.ask('join', { channel: 'one', ...request });
  if (seat.error) throw new Error(`Refused: ${seat.error}`);
  return Object.assign(client, { id: seat.session });
}
