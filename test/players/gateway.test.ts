import { createRealmgate, Game, Players } from 'realmgate';
import { expect, onTestFinished, test } from 'vitest';
import { MemoryStore } from '../../src/store/index.ts';
import { joinIo } from '../support/clients.ts';
import { TOKEN } from '../support/gate.ts';
import { auth, Bag, closed, startGame } from './support.ts';

test('a gateway with no game issues guest tokens, and looks up, updates and bans the players of others', async () => {
  const config = { store: new MemoryStore({ shared: true }), auth: { ...auth, guests: true } };
  const game = await startGame(undefined, config);
  const roles = [{ name: 'Lobby', plugins: ['gateway', 'admin'], root: '.' }];
  const gateway = createRealmgate({ ...config, listen: { port: 0 } }, { roles, role: 'Lobby', adminToken: TOKEN });
  onTestFinished(() => gateway.stop());
  await gateway.start();
  await expect.poll(async () => (await gateway.admin.listChannels())[0]?.open).toBe(true);
  const players = gateway.use(Players);
  const addGold = (id) => players.update(id, (player) => ++player.get(Bag).gold);

  const { id, token } = await (await fetch(`${gateway.url}/lobby/guests`, { method: 'POST' })).json();
  await expect(joinIo(gateway)).rejects.toThrow('You need to log in.');
  const client = await joinIo(gateway, { token });
  expect([gateway.each(Game), players.online()]).toEqual([[], []]);

  game.players.find(id).get(Bag).gold = 5;
  expect((await gateway.admin.getPlayer({ id })).features.bag.data.gold).toBe(5);
  expect([await addGold(id), game.players.find(id).get(Bag).gold]).toEqual([6, 6]);

  await gateway.admin.ban({ id });
  expect((await closed(client)).reason).toBe('banned');
  await expect.poll(async () => (await gateway.admin.getPlayer({ id })).process).toBeNull();
  expect([await addGold(id), (await game.stored(id, 'bag')).gold]).toEqual([7, 7]);
});
