import { z } from 'zod';
import { catalogOf } from '../packets/index.js';
import { defineOperation, type Operations } from '../plugins/index.js';
import { RealmgateError } from '../wire/index.js';
import type { GameDeps } from './deps.js';
import type { Session } from './game.js';
import type { ChannelRunner } from './channel-runner.js';
import { traceOperations } from './traces.js';

const session = z.object({
  id: z.string().describe('Never reused.'),
  channel: z.string(),
  session: z.int().describe('Its number in its channel.'),
  address: z.string(),
  transport: z.string(),
  identity: z.string().nullable(),
  held: z.boolean(),
  since: z.iso.datetime(),
});

const message = z.string().max(2000);
const channel = z.string().optional();
const counted = z.object({ sessions: z.int() });
const addUp = (counts: z.output<typeof counted>[]) => ({
  sessions: counts.reduce((sum, one) => sum + one.sessions, 0),
});

const named = z.looseObject({ name: z.string() });
const uniqueByName = <T extends { name: string }>(all: T[]) => [...new Map(all.map((one) => [one.name, one])).values()];

export const gameOperations = {
  listSessions: defineOperation({
    route: 'GET /admin/sessions',
    commands: { sessions: { usage: '[channel]' } },
    summary: 'Lists the sessions, of one channel or of all, oldest first',
    input: z.strictObject({
      channel,
      search: z
        .string()
        .max(200)
        .optional()
        .describe('Part of an identity, an address or a channel id; or a whole id.'),
      limit: z.coerce.number().int().min(1).optional().describe('Only this many, the newest.'),
    }),
    output: z.array(session),
    everywhere: (lists, { limit = Infinity }) =>
      lists
        .flat()
        .sort((a, b) => Number(a.since > b.since) - Number(a.since < b.since))
        .slice(-limit),
  }),
  kick: defineOperation({
    route: 'DELETE /admin/sessions/:id',
    access: 'moderate',
    summary: 'Ends a session',
    input: z.strictObject({ id: z.string(), message: message.optional() }),
    output: session,
    everywhere: ([kicked]) => kicked,
  }),
  kickAll: defineOperation({
    route: 'POST /admin/kicks',
    commands: { kickall: { usage: '[channel] [message...]' } },
    summary: 'Ends every session, of one channel or of all',
    input: z.strictObject({ channel, message: message.optional() }),
    output: counted,
    everywhere: addUp,
  }),
  announce: defineOperation({
    route: 'POST /admin/announcements',
    access: 'moderate',
    commands: {
      announce: { usage: '<message...>', help: 'Sends a notice to everyone, or with channel=<id> to one channel' },
    },
    summary: 'Sends a notice to one channel or to everyone',
    input: z.strictObject({ channel, message: message.min(1) }),
    output: counted,
    everywhere: addUp,
  }),
  listQueues: defineOperation({
    route: 'GET /admin/queues',
    commands: { queues: {} },
    summary: 'Lists the channels that have a queue',
    input: z.strictObject({}),
    output: z.array(z.object({ channel: z.string(), size: z.int() })),
    everywhere: (lists) => lists.flat(),
  }),
  listDrains: defineOperation({
    route: 'GET /admin/drains',
    summary: 'Lists the drains that are counting down, for each channel',
    input: z.strictObject({}),
    output: z.array(z.object({ channel: z.string(), id: z.string(), seconds_left: z.int(), message: z.string() })),
    everywhere: (lists) => lists.flat(),
  }),
  ...traceOperations,
  catalog: defineOperation({
    route: 'GET /admin/catalog',
    summary: "Gives the running game's packet catalog",
    input: z.strictObject({}),
    output: z.looseObject({
      packets: z.array(named),
      calls: z.array(named).optional(),
      entities: z.array(named).optional(),
    }),
    everywhere(catalogs) {
      const calls = uniqueByName(catalogs.flatMap((catalog) => catalog.calls ?? []));
      const packets = uniqueByName(catalogs.flatMap((catalog) => catalog.packets));
      const entities = uniqueByName(catalogs.flatMap((catalog) => catalog.entities ?? []));
      return { ...catalogs[0], packets, ...(calls.length > 0 && { calls }), ...(entities.length > 0 && { entities }) };
    },
  }),
};

const view = ({
  key,
  channel,
  id,
  address,
  transport,
  identity,
  isHeld,
  since,
}: Session): z.output<typeof session> => ({
  id: key,
  channel: channel.id,
  session: id,
  address,
  transport,
  identity: identity?.id ?? null,
  held: isHeld,
  since: new Date(since).toISOString(),
});

function matcherOf(search: string): (session: Session) => boolean {
  const wanted = search.trim().toLowerCase();
  const holds = (text = '') => text.toLowerCase().includes(wanted);
  return ({ key, identity, address, channel }) =>
    holds(identity?.id) || holds(address) || holds(channel.id) || key === search.trim();
}

export function handleOperations(operations: Operations, deps: GameDeps, runners: Map<string, ChannelRunner>): void {
  function chosen(id: string | undefined): ChannelRunner[] {
    if (id === undefined) return [...runners.values()];
    const one = runners.get(id);
    if (!one) throw new RealmgateError('not_found', `There is no running channel "${id}".`);
    return [one];
  }
  const sessionsOf = (id?: string) => chosen(id).flatMap(({ channel }) => [...channel.sessions.values()]);

  operations.handle(gameOperations.listSessions, ({ channel, search = '', limit = Infinity }) => {
    const all = channel === undefined ? [...deps.sessions.values()] : sessionsOf(channel);
    const matches = matcherOf(search);
    // From the newest, so that a dashboard's page of a crowded server costs no more than that page.
    const found: Session[] = [];
    for (const one of all.reverse()) if (matches(one) && found.push(one) === limit) break;
    return found.reverse().map(view);
  });

  operations.handle(gameOperations.kick, ({ id, message }) => {
    const kicked = deps.sessions.get(id);
    if (!kicked) throw new RealmgateError('not_found', `There is no session "${id}".`);
    kicked.close('kicked', message);
    return view(kicked);
  });

  operations.handle(gameOperations.kickAll, ({ channel, message = 'The server ended your session.' }) => {
    const sessions = sessionsOf(channel).length;
    for (const one of chosen(channel)) one.endAll('kicked', message);
    return { sessions };
  });

  operations.handle(gameOperations.announce, ({ channel, message }) => {
    for (const one of chosen(channel)) one.notifyAll({ type: 'announcement', message });
    return { sessions: sessionsOf(channel).length };
  });

  operations.handle(gameOperations.listQueues, () =>
    chosen(undefined).flatMap(({ channel, queueSize }) => (queueSize ? { channel: channel.id, size: queueSize } : [])),
  );

  operations.handle(gameOperations.listDrains, () =>
    chosen(undefined).flatMap(({ channel, countdowns }) => countdowns.map((one) => ({ channel: channel.id, ...one }))),
  );

  operations.handle(gameOperations.catalog, () => {
    const { packets, calls, entities, ...rest } = catalogOf(deps.packets.all());
    return {
      ...rest,
      packets: packets.map((packet) => ({ ...packet })),
      ...(calls && { calls: calls.map((call) => ({ ...call })) }),
      ...(entities && { entities: entities.map((entity) => ({ ...entity })) }),
    };
  });
}
