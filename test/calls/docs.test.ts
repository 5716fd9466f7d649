import { join, resolve } from 'node:path';
import { catalogOf, fromHex, generateCsharp } from 'realmgate/packets';
import ts from 'typescript';
import { expect, onTestFinished, test, vi } from 'vitest';
import { playUntil } from '../client/support.ts';
import { joinTcp } from '../support/clients.ts';
import { startGate } from '../support/gate.ts';
import { manual } from '../support/manual.js';
import { compile, fixture, hasMono, run } from '../support/mono.ts';
import { project } from '../support/packets-command.ts';

const blocks = (language, page = 'guides/calls') =>
  Array.from(manual(page).matchAll(new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, 'gs')), ([, code]) => code);
const files = {
  'package.json': '{ "type": "module" }',
  ...Object.fromEntries(blocks('ts').map((code) => [/^\/\/ (\S+)/.exec(code)[1], code])),
  'bot.ts': blocks('ts', 'guides/testing').find((code) => code.startsWith('// shopper.ts')),
};

const startShop = () => startGate({ auth: { guests: true }, plugins: [join(project(files), 'plugins/shop/index.ts')] });

test('the shop and its client do what the page says', async () => {
  const { url } = await startShop();
  const folder = project({ ...files, 'main.mts': files['main.mts'].replace('http://127.0.0.1:44500', url) });
  const log = vi.spyOn(console, 'log').mockImplementation(() => {});
  onTestFinished(() => log.mockRestore());
  await import(join(folder, 'main.mts'));
  expect(log.mock.calls.flat()).toEqual(Array.from(files['main.mts'].matchAll(/→ (.*)/g), ([, line]) => line));

  const { default: script } = await import(join(folder, 'bot.ts'));
  const report = await playUntil(({ latency, declined }) => latency.Buy && declined['Buy: rule'], { url, script });
  expect(report.isClean).toBe(true);
});

test("the protocol page's bytes are what the shop reads and writes", async () => {
  const gate = await startShop();
  const { token } = (await gate.http('POST', '/lobby/guests', {})).body;
  const client = await joinTcp(gate, { token });
  const [request, reply] = blocks('text', 'reference/protocol')
    .find((text) => text.includes('sword'))
    .trim()
    .split('\n')
    .map((line) => fromHex(line.split('#')[0].trim()));
  client.send(request);
  expect([...(await client.frames.next())]).toEqual([...reply]);
});

test.skipIf(!hasMono)('the C# example buys a sword', async () => {
  const { Buy } = await import(join(project(files), 'plugins/shop/calls.ts'));
  const main = `using Packets; using Realmgate; using UnityEngine; using System.Threading.Tasks;
    class Program {
      static async Task Play(RealmgateClient client) {
        await client.Join(new JoinRequest { Channel = "one", Token = (await client.CreateGuest()).Token });
        ${blocks('csharp')[0]}
      }
      static void Main(string[] words) {
        using (var client = new RealmgateClient(words[0]))
          for (Task played = Play(client); !played.IsCompleted; client.Poll()) System.Threading.Thread.Sleep(1);
      }
    }`;
  const program = await compile(main, generateCsharp(catalogOf([Buy])), fixture('Engine.cs'));
  expect(await run(program, [(await startShop()).url]).exited).toEqual(['5 gold left']);
});

test('the examples type-check, and wrong requests and replies do not', () => {
  const mistakes = `
    import type { Context } from 'realmgate';
    import { Game, Players } from 'realmgate';
    import type { Client } from 'realmgate/client';
    import { defineCall } from 'realmgate/packets';
    import { Buy } from './plugins/shop/calls.js';
    declare const client: Client;
    declare const use: Context['use'];
    const Poke = defineCall({ name: 'Poke', tag: 1, subject: 1 });
    await client.call(Poke);
    use(Game).on(Poke, () => {});
    use(Players).on(Poke, async () => {});
    use(Game).on(Buy, async ({ item }, session) => ({ gold: item.length + session.id }));
    // @ts-expect-error
    await client.call(Buy);
    // @ts-expect-error
    await client.call(Buy, { item: 1 });
    // @ts-expect-error
    (await client.call(Buy, { item: '' })).silver;
    // @ts-expect-error
    client.send(Buy, { item: '' });
    // @ts-expect-error
    use(Game).on(Buy, () => ({ gold: 'much' }));
    // @ts-expect-error
    use(Players).on(Buy, async () => {});
    // @ts-expect-error
    use(Players).on(Buy, { when: 'true' }, ({ price }) => ({ gold: price }));`;
  const { config } = ts.readConfigFile('tsconfig.json', ts.sys.readFile);
  const { options } = ts.parseJsonConfigFileContent(config, ts.sys, resolve('.'));
  const paths = ts.sys.readDirectory(project({ ...files, 'mistakes.ts': mistakes }), ['.ts', '.mts']);
  const program = ts.createProgram(paths, { ...options, typeRoots: [resolve('node_modules/@types')] });
  const problems = paths.flatMap((path) => program.getSemanticDiagnostics(program.getSourceFile(path)));
  expect(problems.map(({ messageText }) => ts.flattenDiagnosticMessageText(messageText, '\n'))).toEqual([]);
});
