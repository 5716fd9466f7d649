// Random steps in a world, after which each client must hold exactly what the server says that it sees.
import { Entities, Game } from 'realmgate';
import { defineEntity, t } from 'realmgate/packets';
import { expect } from 'vitest';
import { startBehindProxy } from '../client/support.ts';
import { Random } from '../fuzz/random.ts';

const place = t.quantized(0.25);
const unit = { x: place, y: place, hp: t.u16, name: t.string, isHidden: t.bool, path: t.array(t.varint) };
const secrets = { gold: t.varuint, bag: t.map(t.string, t.u8) };

/** What clients are built from. */
export const TYPES = [
  defineEntity({ name: 'Unit', type: 1, fields: unit, private: secrets, rewind: true }),
  defineEntity({ name: 'Flag', type: 200, fields: { hp: t.u16, name: t.string }, global: true }),
];
const [Unit, Flag] = TYPES;
/** What the server may reload to. */
const LATER = defineEntity({
  name: 'Unit',
  type: 1,
  fields: { mana: t.f32, ...unit },
  private: { ...secrets, luck: place },
  rewind: true,
});

/** An entity as plain JSON, with the fields that a client should have. */
export function shown(type, entity, isOwn) {
  const names = Object.keys({ ...type.fields, ...(isOwn && type.private) });
  const plain = (value) =>
    value instanceof Map ? Object.fromEntries(value) : Array.isArray(value) ? [...value] : value;
  return { type: type.name, id: entity.id, ...Object.fromEntries(names.map((name) => [name, plain(entity[name])])) };
}

const byId = (a, b) => a.id - b.id;

/**
 * `connect(url)` seats a client in the channel `one`, and gives its session's `id`, `leave()`, and `copies()`, which
 * lists its entities as `shown` does.
 */
export async function runModel({ seed, rounds, transport, connect }) {
  const random = new Random(seed);
  let declared = Unit;
  /** With no filter and mostly views of the whole channel, sessions share frames. */
  let isOpen = false;
  const rules = ({ use }) => ({
    init() {
      use(Entities).declare(declared);
      if (!isOpen) use(Entities).visible(declared, (one, session) => !one.isHidden || session.id % 2 === 0);
    },
  });
  const config = { tick_rate: 200, plugins: [{ name: 'rules', modules: [rules] }] };
  const { gate, proxy, url } = await startBehindProxy(transport, config);
  const channel = gate.use(Game).channels.get('one');
  const entities = gate.use(Entities).of(channel);
  const players = [];
  const all = () => TYPES.flatMap((type) => entities.all(type));
  const pickUnit = () => random.pick(entities.all(Unit)) ?? spawn();
  const somewhere = () => ({ x: random.int(400) - 200, y: random.int(400) - 200 });
  const owner = () => (random.chance(0.3) ? random.pick(players)?.session : undefined);
  const spawn = () =>
    entities.spawn(
      Unit,
      { ...somewhere(), hp: 1, name: '', isHidden: false, path: [], gold: 0, bag: new Map() },
      { owner: owner(), keep: random.chance(0.5) },
    );

  function look(player) {
    const around =
      isOpen && random.chance(0.9) ? undefined : random.pick([pickUnit(), pickUnit(), somewhere(), undefined]);
    player.view = random.chance(0.1) ? undefined : around ? { around, radius: random.pick([0, 30, 90, 250]) } : {};
    if (player.view) entities.setView(player.session, player.view);
    else entities.clearView(player.session);
  }

  async function join() {
    const client = await connect(url);
    players.push({ client, session: channel.sessions.get(client.id) });
    look(players.at(-1));
  }

  const steps = [
    [10, spawn],
    [1, () => entities.spawn(Flag, { hp: 0, name: 'flag' })],
    [8, () => all().length > 0 && entities.despawn(random.pick(all()))],
    [30, () => ((pickUnit().x += random.int(81) / 4 - 10), (pickUnit().y += random.int(81) / 4 - 10))],
    [3, () => entities.all(Unit).forEach((one) => (one.x += 3))],
    [3, () => Object.assign(pickUnit(), somewhere())],
    [3, () => entities.teleport(pickUnit(), somewhere())],
    [8, () => Object.assign(random.pick(all()) ?? spawn(), { hp: random.int(999), name: '名'.repeat(random.int(50)) })],
    [5, () => (pickUnit().isHidden = random.chance(0.5))],
    [6, () => pickUnit().path.splice(random.int(3), random.int(2), random.int(1e6) - 5e5)],
    [6, () => ((pickUnit().gold += random.int(500)), pickUnit().bag.set(`k${random.int(4)}`, random.int(256)))],
    [3, () => Object.assign(pickUnit(), { mana: random.int(9), luck: random.int(9) })],
    [4, () => entities.setOwner(pickUnit(), owner())],
    [4, () => look(random.pick(players))],
    [8, () => new Promise((resolve) => setTimeout(resolve, 5))],
    [0.4, () => proxy.cut()],
    [0.6, () => ((declared = random.pick([Unit, LATER])), gate.admin.reloadPlugin({ name: 'rules' }))],
  ].flatMap(([weight, step]) => Array(Math.round(weight * 5)).fill(step));

  /** `true`: it must be seen. `false`: it must not. Between the radius and a quarter more, either is right. */
  function rule({ session, view }, type, entity) {
    if (!view) return false;
    if (entities.ownerOf(entity) === session || type === Flag) return true;
    if (!isOpen && entity.isHidden && session.id % 2 === 1) return false;
    const distance = view.around ? Math.hypot(entity.x - view.around.x, entity.y - view.around.y) : 0;
    return distance <= (view.radius ?? 0) ? true : distance > 1.25 * view.radius ? false : undefined;
  }

  const untaken = new Set(steps);
  let compared = 0;
  async function faultOf(player) {
    const { session, client } = player;
    const copies = (await client.copies()).sort(byId);
    const expected = [];
    for (const type of TYPES) {
      const seen = entities.seenBy(session, type);
      const wrong = entities.all(type).find((one) => rule(player, type, one) === !seen.includes(one));
      if (wrong ?? !seen.every(entities.has)) return `The view is wrong about ${wrong?.id ?? 'a despawned entity'}.`;
      expected.push(...seen.map((one) => shown(type, one, entities.ownerOf(one) === session)));
    }
    expect(copies).toEqual(expected.sort(byId));
    compared += copies.length;
  }

  for (let count = 0; count < 3; count++) await join();
  for (let round = 0; round < rounds; round++) {
    if (isOpen !== (round > rounds * 0.4 && round < rounds * 0.8)) {
      isOpen = !isOpen;
      await gate.admin.reloadPlugin({ name: 'rules' });
      players.forEach(look);
    }
    const isLossy = random.chance(0.15);
    if (isLossy) proxy.swallow(Infinity, random.int(300));
    for (let count = 0; count < 40; count++) {
      const step = random.pick(steps);
      untaken.delete(step);
      await step();
    }
    if (isLossy) proxy.cut();
    if (random.chance(0.1)) {
      const { client, session } = players.shift();
      await client.leave();
      await expect.poll(() => session.hasEnded).toBe(true);
      await join();
    }
    for (const player of players) await expect.poll(() => faultOf(player)).toBeUndefined();
  }
  expect([...untaken].map(String)).toEqual([]);
  expect(compared).toBeGreaterThan(5 * rounds);
}
