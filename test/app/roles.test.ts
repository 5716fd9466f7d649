import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { Admin, createRealmgate, Lobby, readRoles, Store } from 'realmgate';
import { MemoryStore, TestClient } from 'realmgate/testing';
import { answer, play, project, source, whoAnswers } from '../plugins/support.js';

const XML = `<?xml version="1.0" encoding="utf-8"?>
<XML>
  <!-- Who runs what. -->
  <Town>
    <Plugin Name="game" />
    <Plugin Name="./plugins/a.ts" />
    <!-- <Plugin Name="./plugins/debug.ts" /> -->
    <ConfigPath Name="./town" />
  </Town>
  <Arena>
    <Plugin Name="game" />
    <Plugin Name="./plugins/a.ts" />
    <ConfigPath Name="./arena" />
  </Arena>
  <Lobby>
    <Plugin Name="gateway" />
    <Plugin Name="admin" />
  </Lobby>
</XML>
`;

const code = (by) => source('a', `init() { ${answer(by)} c.command('where', { help: '', run: () => c.configPath }); }`);
const channels = [
  { id: 'square', host: 'H' },
  { id: 'pit-1', host: 'H', role: 'arena', role_id: 1 },
  { id: 'pit-2', host: 'H', role: 'arena', role_id: 2 },
];

function world(xml = XML) {
  const { root, write } = project({ 'Plugin.xml': xml, 'plugins/a.ts': code('c.configPath + (c.options.mark ?? "")') });
  return { root, write, roles: readRoles(join(root, 'Plugin.xml')) };
}

async function start(config, options) {
  const gate = createRealmgate({ listen: { port: 0 }, channels, ...config }, options);
  onTestFinished(() => gate.stop());
  await gate.start();
  return gate;
}

async function seat(gate, channel) {
  const client = new TestClient(gate.url);
  onTestFinished(() => client.close());
  await client.join(channel);
  return client;
}

describe('Plugin.xml', () => {
  const read = (xml) => {
    const { root, roles } = world(xml);
    return JSON.parse(JSON.stringify(roles).replaceAll(root, ''));
  };

  const declaring = (encoding) => XML.replace(/^.*/, `<?xml version="1.0" encoding="${encoding}"?>`);

  test('is in the encoding that it declares', () => {
    const gbk = Buffer.from(declaring('GB2312').replaceAll('Town', '\xb6\xdc'), 'latin1');
    expect(read(gbk)[0].name).toBe('盾');
  });

  test('lists each role with its plugins and its game data', () => {
    expect(read(XML)).toEqual([
      { name: 'Town', plugins: ['game', './plugins/a.ts'], root: '', configPath: '/town' },
      { name: 'Arena', plugins: ['game', './plugins/a.ts'], root: '', configPath: '/arena' },
      { name: 'Lobby', plugins: ['gateway', 'admin'], root: '' },
    ]);
  });

  test.each([
    ['a BOM and CRLF', `\uFEFF${XML.replaceAll('\n', '\r\n')}`],
    ['UTF-16', Buffer.from(`\uFEFF${XML}`, 'utf16le')],
    ['UTF-16 declared, but not used', declaring('utf-16')],
    ['a blank first line', `\n${XML}`],
    ['no declaration', XML.replace(/^.*\n/, '')],
    ['single quotes and spaces', XML.replace(/Name="(.*?)"/g, "Name = ' $1 '")],
    [
      'other letter case',
      XML.replaceAll('Plugin Name', 'plugin name').replaceAll('ConfigPath Name', 'CONFIGPATH NAME'),
    ],
    ['end tags', XML.replace(/<(\w+) (Name="[^"]*") \/>/g, '<$1 $2>\n</$1>')],
    ['character references', XML.replace('"gateway"', '"g&#97;teway"')],
    ['a Windows path', XML.replace('./town', '.\\town\\')],
  ])('reads the same with %s', (_, xml) => expect(read(xml)).toEqual(read(XML)));

  test.each([
    [XML.replace('</Town>', ''), /Plugin.xml:\d+: /],
    [
      XML.replace('<Plugin Name="admin"', '<Plugn Name="admin"'),
      /<Lobby>: Unknown element <Plugn>. Did you mean "Plugin"/,
    ],
    [XML.replace('Name="admin"', ''), /<Plugin> needs a Name/],
    [XML.replaceAll('Arena', 'TOWN'), /<TOWN> is listed twice/],
    ['<Town><Plugin Name="game"/></Town>', /Expected <XML>/],
    [Buffer.from(XML.replace('Town', '\xb6\xdc'), 'latin1'), /line \d+: It is not .* encoding="gbk"/],
    [declaring('klingon'), /unknown encoding "klingon"/],
  ])('a wrong one is refused with its cause (%#)', (xml, message) => expect(() => read(xml)).toThrow(message));
});

test('with no role chosen, all run in one process, each with its own modules, as one service', async () => {
  const { root, roles, write } = world();
  const data = join(root, 'data');
  const gate = await start({ root, data, plugins: [{ plugin: './plugins/a.ts', options: { mark: '!' } }] }, { roles });
  const [square, pit] = [await seat(gate, 'square'), await seat(gate, 'pit-2')];
  expect([await whoAnswers(square), await whoAnswers(pit)]).toEqual([join(root, 'town!'), join(root, 'arena!')]);
  expect(existsSync(join(data, 'admin-token'))).toBe(true);
  expect(await gate.admin.listSessions()).toHaveLength(2);
  expect((await gate.admin.runCommand({ line: 'where' })).output).toMatch(/town[^]*arena|arena[^]*town/);

  write('plugins/a.ts', code("'new'"));
  expect((await gate.admin.reloadPlugin({ name: 'a' })).processes).toHaveLength(2);
  expect([await whoAnswers(square), await whoAnswers(pit)]).toEqual(['new', 'new']);
  await gate.stop();
  expect(await pit.notice('closed')).toMatchObject({ reason: 'stopping' });
});

test('roles in one process require a login only while the configuration does', async () => {
  const { root, roles } = world();
  const config = { root, data: join(root, 'data') };
  const strict = await start({ ...config, auth: {} }, { roles });
  await expect(seat(strict, 'square')).rejects.toMatchObject({ reason: 'auth' });
  // Version 0.1.0 left this row, and an import may bring it.
  await strict.use(Store).put('realmgate_meta', [{ doc: { id: 'players.auth', guests: false } }]);
  await strict.stop();
  const open = await start(config, { roles });
  expect(await whoAnswers(await seat(open, 'square'))).toBe(join(root, 'town'));
  expect(await open.use(Store).get('realmgate_meta', 'players.auth')).toBeUndefined();
});

test('roles in one process share a store that a plugin brings', async () => {
  const { root, roles } = world();
  const gate = await start({ data: join(root, 'data'), plugins: ['./examples/store/json-store.ts'] }, { roles });
  expect(await whoAnswers(await seat(gate, 'square'))).toBe(join(root, 'town'));
  expect(existsSync(join(root, 'data/json/servers.jsonl'))).toBe(true);
});

test("apart, each role and ID runs its own channels, and the lobby offers the game's operations", async () => {
  const { roles } = world();
  const store = new MemoryStore({ shared: true });
  const lobby = await start({ store }, { roles, role: 'lobby' });
  const headers = { authorization: `Bearer ${lobby.use(Admin).token}` };
  const sessions = async () => (await fetch(`${lobby.url}/admin/sessions`, { headers })).json();
  expect(await sessions()).toEqual([]);

  const listen = { port: Number(new URL(lobby.url).port) };
  const arena = await start({ store, listen, channels: channels.slice(1) }, { roles, role: 'Arena', id: '2' });
  expect(arena.each(Lobby)).toEqual([]);
  await expect
    .poll(async () => (await lobby.admin.listChannels()).filter(({ open }) => open).map(({ id }) => id))
    .toEqual(['pit-2']);
  const client = await seat(lobby, 'pit-2');
  expect(await sessions()).toMatchObject([{ channel: 'pit-2' }]);
  await expect(lobby.admin.kick({ id: 'x' })).rejects.toThrow('There is no session "x"');
  await lobby.admin.runCommand({ line: 'kick 1' });
  expect(await client.notice('closed')).toMatchObject({ reason: 'kicked' });
});

test('a role on its own says that it needs a shared store to meet the others', async () => {
  const { root, roles } = world();
  const { logs } = await play({ channels }, { roles, role: 'Town' });
  expect(logs.map(({ msg }) => msg).join()).toContain('meet through a shared store');
  await start({ data: join(root, 'data') }, { roles, role: 'Town' });
  await expect(start({ data: join(root, 'data') }, { roles, role: 'Lobby' })).rejects.toThrow(
    'meet through a shared store',
  );
});

test.each([
  [{}, { role: 'Twon' }, 'There is no role "Twon". The roles are Town, Arena, Lobby. Did you mean "Town"?'],
  [{}, { role: 'Town', roles: undefined }, 'roles come from a Plugin.xml'],
  [{ channels: [{ id: 'x', host: 'H', role: 'Mine' }] }, {}, 'Channel "x" names the unknown role "Mine"'],
  [{ channels: [{ id: 'x', host: 'H', role: 'Lobby' }] }, {}, 'lacks the plugin "game"'],
  [{ channels: [] }, { roles: [{ name: 'A', plugins: ['gatewy'] }] }, /Role A: Cannot find.*Did you mean "gateway"/],
])('a wrong choice is refused (%#)', async (config, options, message) => {
  await expect(start({ store: 'memory', ...config }, { roles: world().roles, ...options })).rejects.toThrow(message);
});
