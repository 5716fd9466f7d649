import { expect, test } from 'vitest';
import { Operations, z } from 'realmgate';
import { play } from '../plugins/support.js';
import { plugin } from '../support/gate.js';

const channels = [
  { id: 'one', host: 'Aurora', name: '一线' },
  { id: 'the keep', host: 'Aurora', name: 'Keep', max_connections: 5 },
];

test('channels is a table, and offline, online and seats change it', async () => {
  const { command, join } = await play({ channels });
  await join();
  await command('OFFLINE "the keep"');
  await command('seats one 20');
  const lines = (await command('channels')).replace(/ \d{4,5} {2}/g, ' 00000  ').split('\n');
  expect(lines).toEqual([
    'ID        HOST    NAME   PORT  CONNECTIONS  MAX_CONNECTIONS  IS_OFFLINE  RUNNING',
    'the keep  Aurora  Keep  00000            0                5  yes         yes',
    'one       Aurora  一线  00000            1               20  no          yes',
  ]);
  await expect(join('the keep')).rejects.toMatchObject({ reason: 'unavailable' });
  expect(await command("online 'the keep'")).toContain('is_offline: no');
  expect(await command('status')).toMatch(/health: ready\nplayers: 1\nchannels: 2 open of 2/);
});

test("kick takes a session's id, or its number where only one has it", async () => {
  const { command, join, gate } = await play({ channels });
  const [first, second, other] = [await join(), await join(), await join('the keep')];
  await expect(command('kick 1')).rejects.toThrow('Name one: one:1, the keep:1');
  await command("Kick 2 Don't do that");
  expect(await second.notice('closed')).toMatchObject({ reason: 'kicked', message: "Don't do that" });
  await command('kick "the keep:1"');
  await other.notice('closed');
  const [{ id }] = await gate.admin.listSessions();
  expect(await command('sessions')).toContain(id);
  await command(`kick ${id}`);
  await first.notice('closed');
  await join();
  expect([await command('KICKALL'), await command('sessions')]).toEqual(['sessions: 1', 'None.']);
});

test('announce and drain reach the players', async () => {
  const { command, join } = await play({ channels });
  const [client] = [await join(), await join('the keep')];
  expect(await command('announce channel=one 10 minutes, x=y')).toBe('sessions: 1');
  expect(await client.notice('announcement')).toMatchObject({ message: '10 minutes, x=y' });
  await command('drain one 0 Back soon');
  expect(await client.notice('closed')).toMatchObject({ reason: 'drained', message: 'Back soon' });
});

test("help lists every command, with DarkRift's words and those of plugins and their operations", async () => {
  const give = {
    route: 'POST /admin/gifts',
    summary: 'Gives gold',
    input: z.strictObject({ to: z.string(), gold: z.int(), note: z.string().optional() }),
    output: z.object({}),
    commands: { give: { usage: '<to> <gold> [note...]' } },
  };
  const { command } = await play({ plugins: [plugin(({ use }) => use(Operations).handle(give, (input) => input))] });
  const names = (await command('ListCommands')).split('\n').map((line) => line.split(' ')[0]);
  const expected =
    'help status channels online offline sessions kick kickall plugins reload perf stop logperformance give';
  expect(names).toEqual(expect.arrayContaining(expected.split(' ')));
  expect(await command('help give')).toBe('give <to> <gold> [note...]  Gives gold');
  expect(await command('give 007 50 "a \\"b\\"" \u001b[2J')).toBe('to: 007\ngold: 50\nnote: a "b" \\u001b[2J');
  expect(await command('logperformance')).toMatch(/^NAME +TIME_MS +ERRORS[^]*\ntest /);
  await command('unload test');
  await expect(command('give a 1')).rejects.toThrow('Unknown command "give"');
});

test('ban, bans and unban derive from their operations', async () => {
  const { command } = await play();
  expect(await command('ban ann seconds=60 Cool down')).toMatch(/id: ann\nmessage: Cool down\n.*\nuntil: 2/);
  expect(await command('bans')).toContain('Cool down');
  await command('unban ann');
  expect(await command('bans')).toBe('None.');
});

test.each([
  ['player ann', 'ann'],
  ['chanels', 'Did you mean "channels"?'],
  ['offline', 'Usage: offline <id>'],
  ['offline the keep', 'Usage: offline <id>'],
  ['offline "the keep', 'never closed'],
  ['offline nowhere', 'nowhere'],
  ['seats one many', 'max_connections'],
  ['kick 9', 'There is no session 9.'],
  ['@nobody status', 'There is no process "nobody"'],
  ['stop', 'The program that embeds this Realmgate decides'],
])('"%s" is refused with its cause', async (line, message) => {
  await expect((await play({ channels })).command(line)).rejects.toThrow(message);
});
