// Random steps against a real server, each compared with the model. MODEL_SEEDS and MODEL_STEPS make the run longer.
import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { Admission, Game, Lobby, refuse } from 'realmgate';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Seats } from '../../src/admission/seats.ts';
import { Quota } from '../../src/net/index.ts';
import { Random } from '../fuzz/random.ts';
import { lobby, tcp } from '../support/clients.ts';
import { channel, plugin, startGate } from '../support/gate.ts';
import { isSession, LIMITS, Model, TRANSFER_SECONDS } from './model.ts';

const SEEDS = Number(process.env.MODEL_SEEDS ?? 4);
const STEPS = Number(process.env.MODEL_STEPS ?? 400);
const CHANNELS = ['one', 'two'];
const ADDRESSES = ['203.0.113.1', '203.0.113.2', '203.0.113.3', '2001:db8::1'];
const QUEUE_ROUND_MS = 2000;

/** Each way for a hook to end, and the refusal that comes of it. */
const VERDICTS = [
  ...Array(12).fill([({ resolve }) => resolve(), undefined]),
  [({ resolve }) => resolve(refuse('rule', 'No.')), 'rule'],
  [({ resolve }) => resolve(false), 'auth'],
  [({ reject }) => reject(new Error('The hook broke.')), 'unavailable'],
];

/** Admission's deadlines and the queue's rounds run only when the test says so. All other timers are left alone. */
function takeOverTimers(model) {
  const real = { setTimeout, clearTimeout, setInterval, clearInterval };
  const [deadlines, rounds] = [new Set(), new Set()];
  const hold = (set, timer) => (set.add(timer), Object.assign(timer, { unref: () => timer }));
  const isDeadline = (ms) => ms >= LIMITS.ticket_seconds * 1000 && ms <= TRANSFER_SECONDS * 1000;
  Object.assign(globalThis, {
    setTimeout: (run, ms, ...args) =>
      isDeadline(ms)
        ? hold(deadlines, { due: model.now + ms / 1000, run: () => run(...args) })
        : real.setTimeout(run, ms, ...args),
    setInterval: (run, ms) => (ms === QUEUE_ROUND_MS ? hold(rounds, { run }) : real.setInterval(run, ms)),
    clearTimeout: (timer) => deadlines.delete(timer) || real.clearTimeout(timer),
    clearInterval: (timer) => rounds.delete(timer) || real.clearInterval(timer),
  });
  onTestFinished(() => void Object.assign(globalThis, real));
  return { deadlines, rounds };
}

/** The server and its clients. Each step is done to them and to the model. */
async function createWorld(random) {
  const switches = () => ({ max_connections: 3, seats: 3, is_offline: false });
  const model = new Model(Object.fromEntries(CHANNELS.map((id) => [id, switches()])));
  const hooks = new Map();
  const answers = {};
  const clients = [];
  const stall = (key) => new Promise((resolve, reject) => hooks.set(key, { resolve, reject }));
  const stalling = plugin(({ use }) => {
    use(Admission).check((applicant) => {
      applicant.player = applicant.request.player;
      return stall(`check ${applicant.request.label}`);
    });
    use(Admission).enter((pass) => stall(`enter ${passes().indexOf(pass)}`));
  });
  const gate = await startGate({
    channels: CHANNELS.map((id) => channel(id, { max_connections: 3 })),
    trust_proxy: ['loopback'],
    limits: { ...LIMITS, requests_per_second: 1e6, handshake_seconds: 600 },
    plugins: [stalling],
  });
  const { deadlines, rounds } = takeOverTimers(model);
  const [issue, quota] = [vi.spyOn(Seats.prototype, 'issue'), vi.spyOn(Quota.prototype, 'add')];
  // The model knows no real time, so an address's wait for a free ticket is always over.
  vi.spyOn(Quota.prototype, 'whenFree').mockReturnValue(undefined);
  // The server's ends of the game ports' sockets, to know when it has seen a drop.
  const accepted = new Map();
  const onAccept = ({ socket }) => accepted.set(`${socket.localPort} ${socket.remotePort}`, socket);
  subscribe('net.server.socket', onAccept);
  onTestFinished(() => void (vi.restoreAllMocks(), unsubscribe('net.server.socket', onAccept)));

  const passes = () => issue.mock.results.map(({ value }) => value);
  const ticketOf = (pass) => passes()[pass.index].ticket;
  const sessions = () => [...gate.use(Game).channels.values()].flatMap((one) => [...one.sessions.values()]);
  const sessionOf = (pass) => sessions().find(({ ticket }) => ticket === ticketOf(pass));
  const open = () => clients.filter(({ isOpen }) => isOpen);
  const from = (address) => ({ 'x-forwarded-for': address });
  const told = ({ status, reason, session }) => reason ?? (session ? 'seated' : status === 2 ? 'queued' : 'granted');
  const pickPass = (test) => random.pick(model.passes.filter(test));
  /** Now and then, a pass that the step makes no sense for. */
  const mostly = (test) => pickPass((pass) => !pass.waiter && !pass.hasMoved && (test(pass) || random.chance(0.002)));
  const requestFor = (label) => ({
    label,
    channel: random.pick(CHANNELS),
    player: random.pick([undefined, undefined, undefined, 'ann', 'bob']),
    queue: random.chance(0.7),
    resumable: random.chance(0.5),
  });

  async function lobbyClient() {
    const address = random.pick(ADDRESSES);
    const known = open().filter((client) => client.address === address);
    if (known.length >= 3 || (known.length > 0 && random.chance(0.5))) return random.pick(known);
    const client = { address, isOpen: true, real: await lobby(gate, { extraHeaders: from(address) }) };
    client.real.socket.on('queue_position', (place) => (client.place = place));
    clients.push(client);
    return client;
  }

  function ask(client, request, event = 'authenticate_client') {
    client.place = undefined;
    void client.real.ask(event, request).then((answer) => (answers[request.label] = told(answer)));
  }

  async function present(label, pass, suffix = '') {
    const { port } = gate.use(Game).channels.get(pass.channel);
    const real = await tcp(port);
    real.send(`${ticketOf(pass)}${suffix}\n`);
    void real.line().then((line) => line && (answers[label] = line.startsWith('OK') ? 'seated' : line.slice(3)));
    clients.push({ isTcp: true, isOpen: true, real, key: `${port} ${real.socket.localPort}` });
    return clients.at(-1);
  }

  async function update(id, change) {
    model.update(id, change);
    await gate.admin.updateChannel({ id, ...change });
  }

  function finishHook(key, [finish, refusal]) {
    model.finishHook(key, refusal);
    finish(hooks.get(key));
    hooks.delete(key);
  }

  async function drop(client) {
    model.drop(client);
    if (!client.isTcp) return client.real.socket.io.engine.close();
    client.real.socket[random.pick(['destroy', 'resetAndDestroy'])]();
    while (!accepted.get(client.key).destroyed) await sleep(1);
  }

  function expire() {
    const [due] = model.deadlines;
    model.expire();
    for (const timer of deadlines) if (timer.due === due && deadlines.delete(timer)) timer.run();
    for (const key of hooks.keys()) if (!model.hooks.has(key)) hooks.delete(key);
  }

  /** By name: its weight, what it needs, and what it does with that. */
  const steps = {
    join: [
      14,
      lobbyClient,
      (client, label) => {
        const request = { ...requestFor(label), via: random.chance(0.2) ? 'tcp' : undefined };
        model.apply(request, client.address, client);
        ask(client, request);
      },
    ],
    ticket: [
      6,
      () => random.pick(ADDRESSES),
      (address, label) => {
        const request = { ...requestFor(label), via: 'tcp' };
        model.apply(request, address);
        void gate.ticket(request, from(address)).then((answer) => (answers[label] = told(answer)));
      },
    ],
    hook: [45, () => random.pick([...model.hooks.keys()]), (key) => finishHook(key, random.pick(VERDICTS))],
    redeem: [
      7,
      () => mostly(({ state }) => state === 'reserved'),
      async (pass, label) => model.redeem({ label }, pass, await present(label, pass)),
    ],
    claim: [
      3,
      () => mostly(({ state }) => state === 'reserved' || state === 'waiting'),
      async (pass, label) => {
        const client = await lobbyClient();
        model.claim({ label }, pass, client);
        ask(client, { label, channel: pass.channel, ticket: ticketOf(pass) });
      },
    ],
    resume: [
      6,
      () => mostly(isSession),
      async (pass, label) => {
        if (random.chance(0.4)) return model.resume({ label }, pass, await present(label, pass, ' 0'));
        const client = pass.client?.address && random.chance(0.3) ? pass.client : await lobbyClient();
        model.resume({ label }, pass, client);
        ask(client, { label, channel: pass.channel, ticket: ticketOf(pass), received: 0 });
      },
    ],
    transfer: [
      3,
      () => pickPass((pass) => isSession(pass) && !pass.isMoving && !hooks.has(`check ${pass.request.label}`)),
      (pass, label) => {
        const to = random.pick(CHANNELS);
        model.transfer(label, pass, to);
        void sessionOf(pass)
          .transfer(to)
          .then((refusal) => (answers[label] = refusal?.reason ?? 'moved'));
      },
    ],
    drop: [8, () => random.pick(open()), drop],
    leave: [
      2,
      lobbyClient,
      (client, label) => {
        model.leave({ label }, client);
        ask(client, { label }, 'leave_channel');
      },
    ],
    kick: [2, () => pickPass(isSession), (pass) => (model.end(pass), gate.admin.kick({ id: sessionOf(pass).key }))],
    expire: [4, () => model.deadlines[0], expire],
    cap: [3, () => random.pick(CHANNELS), (id) => update(id, { max_connections: random.int(6) })],
    offline: [0.7, () => random.pick(CHANNELS), (id) => update(id, { is_offline: true })],
    online: [6, () => CHANNELS.find((id) => model.channels[id].is_offline), (id) => update(id, { is_offline: false })],
    drain: [
      0.5,
      () => pickPass(isSession)?.channel,
      (id) => {
        model.update(id, { is_offline: true });
        model.empty(id);
        return gate.admin.drainChannel({ id, seconds: 0 });
      },
    ],
    kickAll: [0.5, () => random.pick(CHANNELS), (id) => (model.empty(id), gate.admin.kickAll({ channel: id }))],
    reload: [1, () => stalling.name, (name) => gate.admin.reloadPlugin({ name })],
  };

  const each = (keys, read) => Object.fromEntries(keys.map((key) => [key, read(key)]));
  const waiters = () => model.passes.filter(({ waiter }) => waiter);

  function expected() {
    return {
      states: model.passes.map(({ state }) => state),
      counts: each(CHANNELS, model.count),
      sessions: model.passes.filter(isSession).map(ticketOf).sort(),
      places: waiters().map((pass) => [model.queue(pass.channel).indexOf(pass) + 1, model.queue(pass.channel).length]),
      quotas: each(ADDRESSES, (address) => [model.held(address).length, model.reserved(address).length]),
      deadlines: model.deadlines,
      hooks: [...model.hooks.keys()].sort(),
      sockets: open().filter(({ isTcp }) => !isTcp).length,
      answers: model.answers,
    };
  }

  async function observed() {
    // The first pass touches the quota of passes, and then that of reservations.
    const changes = quota.mock.calls.flatMap(([{ request, address }, by], index) =>
      request ? { quota: quota.mock.contexts[index], address, by } : [],
    );
    const heldIn = (one, address) =>
      changes.reduce((sum, change) => sum + (change.quota === one && change.address === address ? change.by : 0), 0);
    const quotas = [changes[0]?.quota, changes.find((change) => change.quota !== changes[0].quota)?.quota];
    const rows = await gate.admin.listChannels();
    return {
      states: passes().map(({ state }) => state),
      counts: each(CHANNELS, (id) => rows.find((row) => row.id === id).connections),
      sessions: sessions()
        .map(({ ticket }) => ticket)
        .sort(),
      places: waiters().map(({ waiter }) => [waiter.client.place?.position, waiter.client.place?.size]),
      quotas: each(ADDRESSES, (address) => quotas.map((one) => heldIn(one, address))),
      deadlines: [...deadlines].map(({ due }) => due).sort((a, b) => a - b),
      hooks: [...hooks.keys()].sort(),
      sockets: gate.use(Lobby).connections,
      answers,
    };
  }

  /** Runs a step, and waits until the server is where the model is. */
  async function step(story, run) {
    model.now++;
    await run();
    model.settle();
    for (const giveUp = Date.now() + 20_000; Date.now() < giveUp; await sleep(1)) {
      if (passes().length >= model.passes.length && isDeepStrictEqual(await observed(), expected())) return;
      for (const round of rounds) round.run();
    }
    expect(await observed(), story.slice(-12).join(', ')).toEqual(expected());
  }

  return { gate, model, steps, step, observed, open, drop, expire };
}

test.each(Array.from({ length: SEEDS }, (_, seed) => seed + 1))(
  'seats, queues, quotas and deadlines follow the model through random steps, and end at zero (seed %i)',
  async (seed) => {
    const random = new Random(seed);
    const { gate, model, steps, step, observed, open, drop, expire } = await createWorld(random);
    const names = Object.entries(steps).flatMap(([name, [weight]]) => Array(Math.round(weight * 10)).fill(name));
    const story = [];
    while (story.length < STEPS) {
      const name = random.pick(names);
      const [, choose, act] = steps[name];
      const subject = await choose();
      if (subject === undefined) continue;
      story.push(`${story.length} ${name}`);
      await step(story, () => act(subject, `#${story.length}`));
    }
    while (open().length > 0) await step([...story, 'the last drops'], () => drop(open()[0]));
    while (model.deadlines.length > 0) await step([...story, 'the last expiries'], expire);

    expect(await observed()).toMatchObject({
      counts: { one: 0, two: 0 },
      quotas: Object.fromEntries(ADDRESSES.map((address) => [address, [0, 0]])),
      sessions: [],
      deadlines: [],
      sockets: 0,
    });
    expect(await gate.admin.listQueues()).toEqual([]);
    expect(Object.values(model.answers)).toEqual(expect.arrayContaining(['seated', 'granted', 'unavailable']));
  },
  60_000 + STEPS * 100,
);
