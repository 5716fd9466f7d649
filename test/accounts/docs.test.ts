import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from 'realmgate/client';
import { expect, onTestFinished, test, vi } from 'vitest';
import { parse } from 'yaml';
import { parseConfig } from '../../src/app/config.ts';
import { tokenOf } from '../players/support.ts';
import { play } from '../plugins/support.ts';
import { tcp } from '../support/clients.ts';
import { channel, startGate } from '../support/gate.ts';
import { compile, hasMono, run } from '../support/mono.ts';
import { project } from '../support/packets-command.ts';
import { typeErrorsIn } from '../support/type-check.ts';
import { PASSWORD, startAccounts } from './support.ts';

const page = readFileSync('docs/guides/accounts.md', 'utf8');
const blocks = (language) =>
  Array.from(page.matchAll(new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, 'gs')), ([, code]) => code);
const files = {
  'package.json': '{ "type": "module" }',
  ...Object.fromEntries(blocks('ts').map((code) => [/^\/\/ (\S+)/.exec(code)[1], code])),
};
const cheap = { auth: { accounts: { hash_cost: 1 } } };

test('the examples type-check, and so does each form of the setting', () => {
  const config = `import type { RealmgateConfig } from 'realmgate';
    export const configs: RealmgateConfig[] = [{ auth: { accounts: true } }, { auth: { accounts: { token_days: 1 } } }];`;
  expect(typeErrorsIn(project({ ...files, 'config.ts': config }))).toEqual([]);
});

test('the page has every setting, with its default', () => {
  const rows = page
    .split('## Settings')[1]
    .split('\n## ')[0]
    .matchAll(/^\| `(\w+)` \| `(\w+)`/gm);
  const { accounts } = parseConfig(parse(blocks('yaml')[0]), '.').auth;
  expect(Object.fromEntries(Array.from(rows, ([, key, value]) => [key, JSON.parse(value)]))).toEqual(accounts);
  expect(parseConfig({ auth: { accounts: false } }, '.').auth.accounts).toBeUndefined();
  expect(() => parseConfig({ auth: { accounts: { token_day: 1 } } }, '.')).toThrow('auth.accounts.token_day');
});

test('the first client prints what the page shows, at the default cost', async () => {
  const { url } = await startGate({ ...parse(blocks('yaml')[0]), channels: [channel('aurora-1')] });
  const folder = project({ ...files, 'main.mts': files['main.mts'].replace('http://127.0.0.1:44500', url) });
  const log = vi.spyOn(console, 'log').mockImplementation(() => {});
  onTestFinished(() => log.mockRestore());
  await import(join(folder, 'main.mts'));
  const shown = Array.from(files['main.mts'].matchAll(/→ (.*)/g), ([, line]) => line);
  expect(log.mock.calls.map((words) => words.join(' '))).toEqual(shown);
});

test('the example of a link keeps the progress', async () => {
  const gate = await startAccounts();
  const { id, token, client } = await gate.richGuest();
  const { signIn } = await import(join(project(files), 'link.ts'));
  await signIn(client, await tokenOf('ann'), token);
  await client.join('one');
  expect(gate.players.find(id).identity.subject).toBe('ann');
});

test("the plugin logs in a stock client, and the operator's commands work", async () => {
  const path = join(project(files), 'login.ts');
  const { LogIn, Result } = await import(path);
  const game = await play({ ...cheap, plugins: [path], channels: [channel('one', { admission: 'open' })] });
  await new Client(game.gate.url).register('Ann', PASSWORD);
  const outputs = [];
  for (const line of blocks('text')[0].trim().split('\n')) outputs.push(await game.command(line));
  expect(outputs[0]).toMatch(/\nAnn +account:/);

  const client = await tcp((await game.gate.admin.listChannels())[0].port);
  await client.read(4);
  client.cut();
  async function answer(password) {
    client.send(LogIn.encode({ name: 'ann', password }));
    return Result.decode(await client.frames.next((bytes) => Result.tryDecode(bytes))).text;
  }
  expect(await answer(PASSWORD)).toBe('The name or the password is wrong.');
  expect(await answer(/^password: (.*)/m.exec(outputs[2])[1])).toBe('Welcome.');
});

test.skipIf(!hasMono)('the C# client runs the example, links guests and changes a password', async () => {
  const main = `using System; using System.Threading.Tasks; using Realmgate;
    static class PlayerPrefs { public static void SetString(string key, string value) { } }
    class Program {
      static async Task Example(RealmgateClient client) { ${blocks('csharp')[0]} }
      static async Task Play(RealmgateClient client, string jwt) {
        await Example(client);
        await Example(client);

        Guest guest = await client.CreateGuest();
        client.Token = guest.Token;
        AccountLogin login = await client.Register("小白", "密码 \\"𠀀\\" long");
        Console.WriteLine((login.Id == guest.Id) + " " + login.Name + " " + Math.Round((login.Expires - DateTimeOffset.Now).TotalDays));
        await client.ChangePassword("密码 \\"𠀀\\" long", "新的 password 𠀀");
        await client.Join("aurora-1");
        try { await client.Join(new JoinRequest { Channel = "aurora-1", Token = login.Token }); }
        catch (RefusedException refusal) { Console.WriteLine(refusal.Reason); }

        guest = await client.CreateGuest();
        client.Token = jwt;
        await client.LinkGuest(guest.Token);
        Console.WriteLine(guest.Id);
      }
      static void Main(string[] words) {
        using (var client = new RealmgateClient(words[0])) {
          Task played = Play(client, words[1]);
          for (; !played.IsCompleted; client.Poll()) System.Threading.Thread.Sleep(1);
          played.Wait();
        }
      }
    }`;
  const gate = await startAccounts({ channels: [channel('aurora-1')] });
  const lines = await run(await compile(main), [gate.url, await tokenOf('cy')]).exited;
  expect(lines).toEqual(['True 小白 30', 'Auth', await gate.accounts.idOf('cy')]);
  expect(await gate.logIn('小白', '新的 password 𠀀')).toMatchObject({ name: '小白' });
});
