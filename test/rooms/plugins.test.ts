import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { defineOperation, defineService, Operations, Plugins, readRoles, z } from 'realmgate';
import { startGame } from 'realmgate/testing';
import { redeem } from '../support/clients.js';
import { startGate } from '../support/gate.js';
import { scratch } from '../support/scratch.js';
import { arena, ask, roomsOf } from './support.js';

const source = (seats) => `
  import { Rooms } from 'realmgate';
  export default { name: 'tables', modules: [({ use }) => ({ init() {
    use(Rooms).declare({ kind: 'table', host: 'Inn', joinable: true, max_connections: ${seats} });
    use(Rooms).onOpen('table', (room) => room.setFields({ seats: ${seats} }));
  } })] };`;

test('rooms outlast a reload and an unload of the plugin that declared their kind', async () => {
  const file = join(scratch(), 'tables.js');
  writeFileSync(file, source(1));
  const gate = await startGate({ plugins: [file] });
  const first = await ask(gate, { room: 'table' });
  writeFileSync(file, source(2));
  await gate.use(Plugins).reload('tables');
  await ask(gate, { room: 'table' });
  expect(await roomsOf(gate)).toMatchObject([1, 2].map((seats) => ({ max_connections: seats, fields: { seats } })));
  await gate.use(Plugins).unload('tables');
  expect(await ask(gate, { room: 'table' })).toMatchObject({ reason: 'unavailable' });
  expect((await redeem(first)).answer).toBe('OK 1');
});

test("a game's own plugin, service, command and route called rooms keep working", async () => {
  const Own = defineService('rooms');
  const list = defineOperation({
    route: 'GET /admin/rooms',
    summary: 'Mine',
    input: z.object({}),
    output: z.array(z.string()),
  });
  const module = ({ provide, use, command }) => ({
    awake: () => provide(Own, { name: 'mine' }),
    init() {
      command('rooms', { help: '', run: () => use(Own).name });
      use(Operations).handle(list, () => ['mine']);
    },
  });
  const gate = await startGate({ plugins: [{ name: 'rooms', modules: [module] }] });
  expect((await gate.admin.runCommand({ line: 'rooms' })).output).toBe('mine');
  expect((await gate.rest('GET', '/admin/rooms')).body).toEqual(['mine']);
});

test('a role with only the gateway reaches the rooms of the role that their kind names', async () => {
  const file = join(scratch(), 'Plugin.xml');
  const role = (name, ...plugins) => `<${name}>${plugins.map((one) => `<Plugin Name="${one}"/>`).join('')}</${name}>`;
  writeFileSync(
    file,
    `<XML>${role('Gate', 'gateway', 'admin')}${role('World', 'game')}${role('Arenas', 'game')}</XML>`,
  );
  const game = await startGame({ rooms: [arena({ role: 'Arenas' })] }, { roles: readRoles(file) });
  onTestFinished(game.stop);
  const { seat } = await game.join({ room: 'arena' });
  const [{ process }] = await roomsOf(game.gate);
  expect(seat.channel).toContain(process);
  expect((await game.gate.admin.listProcesses()).find(({ id }) => id === process).channels).toEqual([]);
});
