import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { parse } from 'yaml';
import { botsCommand } from '../../src/cli/bots.js';
import { startWorld } from '../examples/demo-world.js';
import { frame, tcp, textOf } from '../support/clients.js';
import { startGate } from '../support/gate.js';
import { manual } from '../support/manual.js';
import { scratch } from '../support/scratch.js';
import { typeErrorsIn } from '../support/type-check.js';
import { allPlay, playUntil } from './support.js';

// The second bot of the testing page is run with the shop of the calls page.
const clients = manual('guides/clients', 'guides/testing').replace(/```ts\n\/\/ shopper.*?```/s, '');
const embedding = manual('guides/embedding');
const blocks = (page, language) =>
  Array.from(page.matchAll(new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, 'gs')), ([, code]) => code);

/** A block that starts with a file's name is that file, and the others make up `main.ts`. */
function writeExamples(page, edit = (code) => code) {
  const folder = scratch();
  writeFileSync(join(folder, 'package.json'), '{ "type": "module" }');
  for (const code of blocks(page, 'ts'))
    writeFileSync(join(folder, /^\/\/ (\S+\.ts)\n/.exec(code)?.[1] ?? 'main.ts'), edit(code), { flag: 'a' });
  return folder;
}

function printed() {
  const log = vi.spyOn(console, 'log').mockImplementation(() => {});
  onTestFinished(() => log.mockRestore());
  return () => log.mock.calls.flat();
}

test('the examples of the clients page play in the example world', async () => {
  const { url } = await startWorld(scratch());
  const folder = writeExamples(clients, (code) => code.replace('http://127.0.0.1:44500', url));
  const lines = printed();
  await import(join(folder, 'main.ts'));
  expect(lines()).toEqual(expect.arrayContaining(['1: Hello', 'Update to ^2.0.0', 'Out of the channel: left']));

  const { default: script } = await import(join(folder, 'bot.ts'));
  const report = await playUntil(allPlay, { url, script });
  expect(report.isClean).toBe(true);
  expect(report.latency.chat.samples).toBeGreaterThan(0);
});

test('the example of the embedding page runs', async () => {
  const lines = printed();
  await import(join(writeExamples(embedding), 'main.ts'));
  expect(lines()).toEqual([expect.stringMatching(/^Listening on http:\/\/127\.0\.0\.1:[1-9]/)]);
});

test('the examples type-check', () => {
  expect(typeErrorsIn(writeExamples(clients), writeExamples(embedding))).toEqual([]);
});

test('stock DarkRift clients can use the channel that the page gives them', async () => {
  const { channels } = parse(blocks(manual('coming-from/darkrift'), 'yaml')[0]);
  const gate = await startGate({ channels: channels.map((channel) => ({ ...channel, port: 0 })) });
  const { port } = await gate.row('main');
  const [ann, bob] = [await tcp(port), await tcp(port)];
  for (const client of [ann, bob]) expect((await client.read(4))[1]).toBe(0);
  ann.send(frame('hello'));
  expect(textOf(await bob.cut().frames.next())).toBe('hello');
});

test('the page lists every option of the bots', () => {
  expect(botsCommand().options.filter(({ long }) => !clients.includes(`\`${long}\``))).toEqual([]);
});
