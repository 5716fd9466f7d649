import { SignJWT } from 'jose';
import { defineFeature, Players } from 'realmgate';
import { definePacket, Distribution, t } from 'realmgate/packets';
import { expect } from 'vitest';
import { MemoryStore, PLAYERS_TABLE } from '../../src/store/index.ts';
import { FailingStore } from '../../src/testing/failing-store.ts';
import { frame, joinIo } from '../support/clients.ts';
import { channel, createGate, plugin } from '../support/gate.ts';
import { sharedStore } from '../support/shared-store.ts';

export const SECRET = 'f3a9c1d27be84056a1c9e7d3b2f80641';
export const auth = { jwt: { secret: SECRET } };

export const tokenOf = (sub, claims = {}, secret = SECRET) =>
  new SignJWT({ sub, exp: Math.floor(Date.now() / 1000) + 3600, ...claims })
    .setProtectedHeader({ alg: 'HS256' })
    .sign(Buffer.from(secret));

export const Bag = defineFeature({ name: 'bag', defaults: { gold: 0, items: [] } });
export const Hero = defineFeature({ name: 'hero', defaults: { level: 1, name: '' } });

export const Act = definePacket({ name: 'Act', tag: 9, subject: 1, fields: { n: t.u32 } });
export const Done = definePacket({ name: 'Done', tag: 9, subject: 2, fields: { n: t.u32 }, sentBy: 'server' });

export const act = (n) => frame(Act.encode({ n }).slice(-4), { distribution: Distribution.server, tag: 9, subject: 1 });
export const nextDone = async (client) => Done.decode(await client.frames.next((bytes) => Done.tryDecode(bytes))).n;

/** A plugin that gives `Players` and the context to a function. */
export const withPlayers = (setUp, name = 'game-logic') =>
  plugin((context) => setUp(context.use(Players), context), name);

const bagAndHero = (players) => {
  players.add(Bag);
  players.add(Hero);
};

/** A Realmgate with JWT logins, quick saves, and the features that `setUp` adds. */
export async function startGame(setUp = bagAndHero, config = {}) {
  const store = config.store ?? new MemoryStore();
  const gate = createGate({ auth, store, players: { save_seconds: 0.05 }, plugins: [withPlayers(setUp)], ...config });
  await gate.start();
  const [{ id }] = config.channels ?? [{ id: 'one' }];
  return Object.assign(gate, {
    players: gate.use(Players),
    stored: async (player, feature) => (await store.get(PLAYERS_TABLE, player))?.features[feature]?.data,
    join: async (sub, request, claims) => joinIo(gate, { channel: id, token: await tokenOf(sub, claims), ...request }),
    apply: async (sub, claims, request) => gate.ticket({ channel: id, token: await tokenOf(sub, claims), ...request }),
  });
}

/** Two processes of one service, with the channels `one` and `two`. A store that is given is one object for both. */
export async function startPair(setUp = bagAndHero, second = {}, given) {
  const store = given ?? sharedStore();
  const a = await startGame(setUp, { store });
  const b = await startGame(second.setUp ?? setUp, {
    store: given ?? store.connect(),
    channels: [channel('two')],
    ...second.config,
  });
  for (const gate of [a, b]) await expect.poll(async () => (await gate.list()).Aurora?.length).toBe(2);
  return { a, b, store };
}

/** A store that can be taken away. */
export function failingStore(options) {
  const inner = new MemoryStore();
  return Object.assign(new FailingStore(inner, options), { inner });
}

export const closed = (client) => client.notices.next(({ type }) => type === 'closed');

/** Hands a store's next commit to a function, which may make it, delay it or lose its answer. */
export function interceptCommit(store, intercept) {
  const { commit } = store;
  store.commit = (writes) => {
    store.commit = commit;
    return intercept(() => store.commit(writes));
  };
}
