import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { joined } from '../client/support.ts';
import { startGate } from '../support/gate.js';
import { compile, fixture, hasMono, run } from '../support/mono.js';
import { packets, project } from '../support/packets-command.js';

const page = readFileSync(new URL('../../docs/guides/csharp.md', import.meta.url), 'utf8');
const blocks = (language) =>
  [...page.matchAll(new RegExp(`\`\`\`${language}\n([^]*?)\`\`\``, 'g'))].map(([, code]) => code);

test.skipIf(!hasMono)('the examples in docs/guides/csharp.md compile and do what they say', async () => {
  const folder = project({ 'chat.packets.ts': blocks('ts')[0] });
  await packets(folder, blocks('sh')[0].trim().split(' ').slice(2));
  const [game, , , , pinning, coding] = blocks('csharp');
  const main = `using Packets; using Realmgate; using UnityEngine;
    class Program { public static string Url; static void Main(string[] words) {
      Url = words[0];
      new Chat().Play();
      ${pinning} client.Dispose();
      try { ${coding} } catch (PacketException error) { Debug.Log(error.Message); }
    } }`;
  const generated = readFileSync(join(folder, 'Assets/Packets.cs'), 'utf8');
  const local = game.replace('"http://127.0.0.1:44500"', 'Program.Url');
  expect(local).not.toContain('http');
  const program = await compile(main, local, generated, fixture('Engine.cs'));

  const gate = await startGate({ auth: { guests: true } });
  const promised = [...coding.matchAll(/\/\/ (?:→|throws) (.*)/g)].map(([, line]) => line);
  expect(await run(program, [gate.url]).exited).toEqual(['1 says hello', ...promised]);
});

test.skipIf(!hasMono)('its example of entities plays in the forest of docs/guides/entities.md', async () => {
  const examples = readFileSync('docs/guides/entities.md', 'utf8').matchAll(/```ts\n(\/\/ (\w+\.ts).*?)```/gs);
  const root = project(Object.fromEntries(Array.from(examples, ([, code, name]) => [name, code])));
  const { out: generated } = await packets(root, ['csharp', 'world.ts']);
  const main =
    'class Program { public static string Url; static void Main(string[] words) { Url = words[0]; new Forest().Play(); } }';
  const local = blocks('csharp')[1].replace('"http://127.0.0.1:44500"', 'Program.Url');
  expect(local).not.toContain('http');
  const program = await compile(main, local, generated, fixture('Engine.cs'));
  const gate = await startGate({ root, plugins: ['./forest.ts'] });
  const lines = await run(program, [gate.url]).exited;
  expect(lines.slice(0, 2)).toEqual(['Hero 1 appears with a torch', expect.stringMatching(/^Wolf 2 is at [\d.]+, 0$/)]);
});

test.skipIf(!hasMono)(
  'its example of smooth play walks and shoots in the arena of docs/guides/smooth-play.md',
  async () => {
    const examples = readFileSync('docs/guides/smooth-play.md', 'utf8').matchAll(/```ts\n(\/\/ (\w+\.ts).*?)```/gs);
    const root = project(Object.fromEntries(Array.from(examples, ([, code, name]) => [name, code])));
    const { out: generated } = await packets(root, ['csharp', 'world.ts']);
    const main = `class Program { public static string Url; static void Main(string[] words) {
    Url = words[0]; new Arena().Play(until: "Hit"); } }`;
    const [, , step, game] = blocks('csharp');
    const local = game.replace('"http://127.0.0.1:44500"', 'Program.Url');
    expect(local).not.toContain('http');
    const program = await compile(main, step, local, generated, fixture('Engine.cs'));
    const gate = await startGate({ root, plugins: ['./arena.ts'] });
    const { lines, exited } = run(program, [gate.url]);
    await Promise.race([lines.next((line) => /^Hero 1 is drawn at [1-9]\d+\b.*, 100$/.test(line)), exited]);
    // Hero 2 starts 100 away, and hero 1 shoots it.
    await joined(gate.url);
    expect(await exited).toContain('Hit');
  },
);
