import { expect, test } from 'vitest';
import { Admission, Game, Rooms } from 'realmgate';
import { FailingStore } from 'realmgate/testing';
import { AddressLimits } from '../../src/net/index.js';
import { MemoryStore } from '../../src/store/index.js';
import { portOf } from '../client/support.js';
import { service, wire } from '../cluster/service.js';
import { frame, joinIo, joinTcp, lobby, redeem, redeemWs, textOf } from '../support/clients.js';
import { channel } from '../support/gate.js';
import { arena, ask, askAsGuest, countsOf, guest, roomsOf, withRooms } from './support.js';

/** Two owners of the kind, and a gateway that has none. */
async function cluster(config = {}, store?) {
  const { start } = service(store);
  const owners = [];
  for (let i = 0; i < 2; i++) owners.push(await start({ rooms: [arena()], ...config }));
  return { owners, gateway: await start({ auth: config.auth }), start };
}

test('400 at once through three gateways make 100 rooms, spread over the owners', async () => {
  const { owners, gateway } = await cluster();
  const gates = [gateway, ...owners];
  await Promise.all(Array.from({ length: 400 }, (_, i) => ask(gates[i % 3], { room: 'arena' })));
  expect(await countsOf(gateway)).toEqual(Array(100).fill(4));
  for (const owner of owners) expect(owner.use(Rooms).all().length).toBeGreaterThan(25);
});

test('wrong codes that are looked up at the same time do not pass their limit', async () => {
  const { start } = await cluster();
  const gateway = await start({ limits: { exempt: [], wrong_codes_per_minute: 2 } });
  const { socket } = await lobby(gateway);
  const guess = () => socket.emitWithAck('authenticate_client', { room: 'arena', code: 'BBBBBBBB' });
  await Promise.all(Array.from({ length: 30 }, guess));
  expect(gateway.use(AddressLimits).refusals.get('wrong_codes_per_minute')).toBe(28);
});

test("clients of any gateway and transport meet in another process's room, and come back to it", async () => {
  const { owners, gateway } = await cluster({ auth: { guests: true } });
  const { token } = await guest(gateway);
  const first = await ask(gateway, { room: 'arena', private: true, token, resumable: true });
  const { channel, code } = first;
  const other = owners.find((owner) => !owner.use(Rooms).get(channel));
  const ann = await redeem(first);
  const bob = await redeemWs(await askAsGuest(gateway, { room: 'arena', code, via: 'websocket' }));
  const cy = await joinIo(other, { channel: undefined, room: 'arena', code, token: (await guest(other)).token });
  // The port of any process will do, as behind a load balancer.
  const { port } = other.use(Rooms).get((await other.use(Rooms).open('arena', { here: true })).id).channel;
  const di = await redeem({ ...(await askAsGuest(other, { room: 'arena', code })), port });
  ann.send(frame('hello'));
  for (const { frames } of [bob, cy, di]) expect(textOf(await frames.next())).toBe('hello');
  expect(await askAsGuest(gateway, { channel })).toMatchObject({ reason: 'rule' });

  ann.socket.destroy();
  await expect.poll(async () => (await gateway.admin.listSessions()).some(({ held }) => held)).toBe(true);
  for (const request of [{ rejoin: true }, { room: 'arena' }])
    for (const gate of [gateway, other]) expect(await ask(gate, { ...request, token })).toMatchObject({ channel });
});

test('a plugin opens a room where the load is least, and fills, locks and closes it from afar', async () => {
  const options = [];
  const plugins = [withRooms((rooms) => rooms.onOpen('arena', (room) => options.push(room.options)))];
  const { owners, gateway, start } = await cluster({ plugins });
  const busy = await start({ rooms: [arena()], channels: [channel('one')], plugins });
  const ann = await joinTcp(busy);
  const rooms = busy.use(Rooms);
  const ids = [];
  for (const depth of [1, 2]) ids.push((await rooms.open('arena', { options: { depth }, access: 'public' })).id);
  expect(options).toEqual([{ depth: 1 }, { depth: 2 }]);
  expect(owners.map((owner) => owner.use(Rooms).all().length)).toEqual([1, 1]);

  const [id] = ids;
  await gateway.use(Rooms).lock(id);
  expect((await gateway.use(Rooms).list('arena')).map((room) => room.id)).toEqual([ids[1]]);
  const group = (size) => Array(size).fill({ request: {}, address: '127.0.0.1', exempt: true });
  expect(await busy.use(Admission).reserveGroup(id, group(5))).toMatchObject({ reason: 'full' });
  expect((await busy.use(Admission).reserveGroup(id, group(3))).grants).toHaveLength(3);
  await busy.use(Game).channels.get('one').sessions.get(1).transfer(id);
  const moved = await redeem(await ann.notices.next());
  await rooms.close(id, 'Time is up.');
  expect(await moved.notices.next()).toMatchObject({ type: 'closed', message: 'Time is up.' });
  await expect(rooms.lock(id)).rejects.toMatchObject({ code: 'not_found' });
});

test("a gateway knows an owner's rooms as soon as a late link is made", async () => {
  const { start } = service();
  const wires = [await wire(), await wire()];
  for (const one of wires) one.stall();
  const owner = await start({ rooms: [arena()], cluster: { advertise: wires[0].address } });
  wires[0].target = portOf(owner);
  const gateway = await start({ cluster: { advertise: wires[1].address } });
  const { id } = await owner.use(Rooms).open('arena', { access: 'public' });
  wires[0].flow();
  await expect.poll(() => gateway.processes.isReachable(owner.id)).toBe(true);
  await expect.poll(() => countsOf(gateway)).toEqual([0]);
  expect(await ask(gateway, { channel: id })).toMatchObject({ status: 1 });
});

test('the other owners go on when one stops', async () => {
  const { owners, gateway } = await cluster();
  const [first, second] = owners.toSorted((a, b) => (a.id < b.id ? -1 : 1));
  const { id } = await first.use(Rooms).open('arena', { here: true, access: 'public' });
  await first.stop();
  await expect.poll(() => gateway.processes.isReachable(first.id)).toBe(false);
  expect(await ask(gateway, { channel: id })).toMatchObject({ reason: 'unavailable' });
  expect((await ask(gateway, { room: 'arena' })).channel).toContain(second.id);
});

test('rooms open and close while the store is down', async () => {
  const store = new FailingStore(new MemoryStore({ shared: true }));
  const { gateway } = await cluster({}, store);
  store.fail();
  const { socket } = await redeem(await ask(gateway, { room: 'arena' }));
  expect(await countsOf(gateway)).toEqual([1]);
  socket.destroy();
  await expect.poll(() => roomsOf(gateway)).toEqual([]);
  store.recover();
});
