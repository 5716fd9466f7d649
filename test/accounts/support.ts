import { Accounts } from 'realmgate';
import { Client } from 'realmgate/client';
import { expect, onTestFinished } from 'vitest';
import { auth as jwt, Bag, startGame } from '../players/support.ts';
import { channel } from '../support/gate.ts';
import { sharedStore } from '../support/shared-store.ts';

export const PASSWORD = 'correct horse';

/** A game with accounts whose hashes are cheap, guests and JWTs. A request says its address in X-Forwarded-For. */
export async function startAccounts({ accounts, setUp, ...config } = {}) {
  const auth = { ...jwt, guests: true, accounts: { hash_cost: 2, ...accounts } };
  const gate = await startGame(setUp, { auth, trust_proxy: ['loopback'], ...config });
  const post = async (path, body, address = '192.0.2.1') =>
    (await gate.http('POST', `/lobby/accounts/${path}`, body, { 'x-forwarded-for': address })).body;
  return Object.assign(gate, {
    post,
    accounts: gate.use(Accounts),
    register: (name, more, address) => post('register', { name, password: PASSWORD, ...more }, address),
    logIn: (name, password = PASSWORD, address) => post('login', { name, password }, address),
    gold: (id) => gate.players.read(id, (player) => player.get(Bag).gold),
    client(token) {
      const client = Object.assign(new Client(gate.url, { transport: 'websocket' }), { token });
      onTestFinished(() => client.close());
      return client;
    },
    /** A guest who is in the channel `one` and has 7 gold. */
    async richGuest() {
      const client = this.client();
      const guest = await client.createGuest();
      client.token = guest.token;
      await client.join('one');
      await gate.players.update(guest.id, (player) => (player.get(Bag).gold = 7));
      return { ...guest, client };
    },
  });
}

/** Two processes of one service, with the channels `one` and `two`. */
export async function startTwo(config) {
  const first = sharedStore();
  const gates = [];
  for (const [id, store] of Object.entries({ one: first, two: first.connect() }))
    gates.push(await startAccounts({ ...config, store, channels: [channel(id)] }));
  for (const gate of gates) await expect.poll(async () => (await gate.list()).Aurora?.length).toBe(2);
  return gates;
}

export const ending = (client) => new Promise((resolve) => client.on('closed', resolve));
