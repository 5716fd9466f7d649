// Every version must open what every earlier one has stored. Never make a kept store again to get this to pass.
import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pino } from 'pino';
import { Admin, createRealmgate, defineRanking, defineRecord, Rankings } from 'realmgate';
import { describe, expect, onTestFinished, test } from 'vitest';
import { importStore } from '../../src/store/index.js';
import { tokenOf } from '../players/support.js';
import { joinIo } from '../support/clients.js';
import { scratch } from '../support/scratch.js';
import { emptyStoreOn, hasDatabase, storeKind } from '../support/shared-store.js';
import { Diary, DIARY, LONG_ID, Purse, PURSE, Quests, VALUES, world } from './fixtures/world.js';

const KEPT = join(import.meta.dirname, 'fixtures/kept');

async function expectEverything(storage, { guest, admin }) {
  const { config, services } = world([Purse, Diary, Quests]);
  const gate = createRealmgate({ ...config, ...storage }, { logger: pino({ level: 'silent' }) });
  onTestFinished(() => gate.stop());
  await gate.start();
  const { players, values } = services;

  expect(gate.use(Admin).token).toBe(admin);
  expect(await gate.admin.listHosts()).toMatchObject([
    { name: 'Aurora', is_offline: false },
    { name: 'Borealis', is_offline: true },
  ]);
  const channels = Object.fromEntries((await gate.admin.listChannels()).map((channel) => [channel.id, channel]));
  expect(channels).toMatchObject({
    one: { host: 'Aurora', name: 'First', open: true, max_connections: 7, versions: ['1.10', '^2.1.0'] },
    far: { host: 'Borealis', ip: '127.0.0.1', port: 1, max_connections: 9, owner: null },
  });
  expect(Object.fromEntries(await values.entries())).toEqual(VALUES);

  async function logIn(id, token) {
    await joinIo(gate, { version: '1.10', token: token ?? (await tokenOf(id, {}, config.auth.jwt.secret)) });
    return [Purse, Diary, Quests].map((feature) => players.find(id).get(feature));
  }
  expect(await logIn('ann')).toEqual([PURSE, DIARY, { done: new Set(['new']) }]);
  expect(await logIn(LONG_ID)).toEqual([Purse.defaults, Diary.defaults, { done: new Set(['old']) }]);
  expect((await logIn(guest.id, guest.token))[0].gold).toBe(5n);
  await expect(logIn('cheat')).rejects.toThrow('No bots.');

  // The tables that migrations add take part in commits with the kept players.
  const Guild = defineRecord({ name: 'guild', defaults: { bank: 0n } });
  await players.transact(
    [guest.id, Guild.create('wolves')],
    (player, guild) => (guild.bank = player.get(Purse).gold--),
  );
  expect([players.find(guest.id).get(Purse).gold, await players.ownedBy('ann')]).toEqual([4n, ['ann']]);
  expect((await gate.use(Rankings).set(defineRanking({ name: 'arena' }), LONG_ID, 1)).rank).toBe(1);
}

describe.each(readdirSync(KEPT))('from version %s', (version) => {
  const kept = (name) => join(KEPT, version, name);
  const secrets = JSON.parse(readFileSync(kept('secrets.json'), 'utf8'));

  test('the data folder opens', async () => {
    const data = scratch();
    cpSync(kept('data'), data, { recursive: true });
    await expectEverything({ data }, secrets.data);
  });

  test.runIf(hasDatabase)('the export goes into a database', async () => {
    const storage = { store: await emptyStoreOn(storeKind), data: scratch() };
    await importStore(storage, kept('export.jsonl'));
    await expectEverything(storage, secrets.export);
  });

  test('the export goes into the embedded store, which has an admin token of its own', async () => {
    const data = scratch();
    cpSync(kept('data/admin-token'), join(data, 'admin-token'));
    await importStore({ data }, kept('export.jsonl'));
    await expectEverything({ data }, { ...secrets.export, admin: secrets.data.admin });
  });
});
