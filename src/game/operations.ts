import { z } from 'zod';
import { catalogOf } from '../packets/index.js';
import { defineOperation, type Operations } from '../plugins/index.js';
import { RealmgateError } from '../wire/index.js';
import type { GameDeps } from './deps.js';
import type { Session } from './game.js';
import type { ChannelRunner } from './channel-runner.js';
import type { LiveSession } from './session.js';
import { traceOperations } from './traces.js';

const session = z.object({
  id: z.string().describe('Never reused.'),
  channel: z.string(),
  session: z.int().describe('Its number in its channel.'),
  address: z.string(),
  transport: z.string(),
  identity: z.string().nullable(),
  player: z.string().nullable().describe('With `players.choose`, it may differ from the identity.'),
  held: z.boolean(),
  since: z.iso.datetime(),
});

const message = z.string().max(2000);
const channel = z.string().optional();
const counted = z.object({ sessions: z.int() });
const untold = z
  .int()
  .optional()
  .describe('Sessions whose protocol or open port carries no notices, if there are any.');
const countedWithUntold = counted.extend({ untold });

function addUp(counts: z.output<typeof countedWithUntold>[]) {
  const sumOf = (key: 'sessions' | 'untold') => counts.reduce((sum, one) => sum + (one[key] ?? 0), 0);
  return { sessions: sumOf('sessions'), ...(sumOf('untold') > 0 && { untold: sumOf('untold') }) };
}

const search = z
  .string()
  .max(200)
  .default('')
  .describe('Part of an identity, a player, an address or a channel id; a whole id; or a number, as in `#12`.');

const named = z.looseObject({ name: z.string() });
const uniqueByName = <T extends { name: string }>(all: T[]) => [...new Map(all.map((one) => [one.name, one])).values()];

export const gameOperations = {
  listSessions: defineOperation({
    route: 'GET /admin/sessions',
    commands: { sessions: { usage: '[channel]' } },
    summary: 'Lists the sessions, of one channel or of all, oldest first',
    input: z.strictObject({
      channel,
      search,
      limit: z.coerce.number().int().min(1).optional().describe('Only this many, the newest.'),
      offset: z.coerce.number().int().min(0).default(0).describe('Leaves out this many of the newest first.'),
    }),
    output: z.array(session),
    everywhere: (lists, { limit = Infinity, offset }) =>
      lists
        // Every process then puts the sessions of one millisecond in the same order.
        .toSorted(([a], [b]) => (a?.id ?? '').localeCompare(b?.id ?? ''))
        .flat()
        .sort((a, b) => Number(a.since > b.since) - Number(a.since < b.since))
        .slice(-limit - offset, -offset || undefined),
  }),
  countSessions: defineOperation({
    route: 'GET /admin/session-count',
    summary: 'Counts the sessions, and those among them that no announcement or warning can reach',
    input: z.strictObject({ channel, host: z.string().optional(), search }),
    output: countedWithUntold,
    everywhere: addUp,
  }),
  kick: defineOperation({
    route: 'DELETE /admin/sessions/:id',
    access: 'moderate',
    summary: 'Ends a session',
    input: z.strictObject({ id: z.string(), message: message.optional() }),
    output: session,
    everywhere: ([kicked]) => kicked,
    auditOutput: ({ identity, player, address }) => ({ identity, player, address }),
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
    summary: 'Sends a notice to one channel or to everyone. `sessions` counts those that it was sent to',
    input: z.strictObject({ channel, message: message.min(1) }),
    output: countedWithUntold,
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

/** Such as `#12`, `aurora-1 #12` or `aurora-1:12`. */
const NUMBER = /^(?:(.*\S)\s*[#:]|#?)(\d+)$/;

function matcherOf(search: string, { playerOf }: GameDeps): (session: Session) => boolean {
  const wanted = search.trim().toLowerCase();
  if (!wanted) return () => true;
  const [, ofChannel, number] = NUMBER.exec(wanted) ?? [];
  const holds = (text = '') => text.toLowerCase().includes(wanted);
  const hasNumber = ({ id, channel }: Session) =>
    id === Number(number) && (ofChannel === undefined || ofChannel === channel.id.toLowerCase());
  return (session) => {
    const { key, identity, address, channel } = session;
    const texts = [identity?.id, playerOf?.(session), address, channel.id];
    return texts.some(holds) || key === search.trim() || hasNumber(session);
  };
}

/** A client of an open port may be one that knows nothing of Realmgate, so it is sent no notices. */
const isUntold = ({ hearsNotices, channel, transport }: LiveSession) =>
  !hearsNotices || (channel.hasOpenPort && transport === 'tcp');

export function handleOperations(operations: Operations, deps: GameDeps, runners: Map<string, ChannelRunner>): void {
  function chosen(id: string | undefined): ChannelRunner[] {
    if (id === undefined) return [...runners.values()];
    const one = runners.get(id);
    if (!one) throw new RealmgateError('not_found', `There is no running channel "${id}".`);
    return [one];
  }
  const sessionsOf = (id?: string) => chosen(id).flatMap(({ channel }) => [...channel.sessions.values()]);

  const view = (one: Session): z.output<typeof session> => ({
    id: one.key,
    channel: one.channel.id,
    session: one.id,
    address: one.address,
    transport: one.transport,
    identity: one.identity?.id ?? null,
    player: deps.playerOf?.(one) ?? null,
    held: one.isHeld,
    since: new Date(one.since).toISOString(),
  });

  operations.handle(gameOperations.listSessions, ({ channel, search, limit = Infinity, offset }) => {
    const all = channel === undefined ? [...deps.sessions.values()] : sessionsOf(channel);
    const matches = matcherOf(search, deps);
    // From the newest, so that a dashboard's page of a crowded server costs no more than that page.
    const found: Session[] = [];
    for (const one of all.reverse()) if (matches(one) && found.push(one) === offset + limit) break;
    return found.reverse().map(view);
  });

  operations.handle(gameOperations.countSessions, ({ channel, host, search }) => {
    const matches = matcherOf(search, deps);
    const found = sessionsOf(channel).filter((one) => (host ?? one.channel.host) === one.channel.host && matches(one));
    return { sessions: found.length, untold: found.filter(isUntold).length };
  });

  operations.handle(gameOperations.kick, ({ id, message }) => {
    const kicked = deps.sessions.get(id);
    if (!kicked) throw new RealmgateError('not_found', `There is no session "${id}".`);
    const shown = view(kicked);
    kicked.close('kicked', message);
    return shown;
  });

  operations.handle(gameOperations.kickAll, ({ channel, message = 'The server ended your session.' }) => {
    const sessions = sessionsOf(channel).length;
    for (const one of chosen(channel)) one.endAll('kicked', message);
    return { sessions };
  });

  operations.handle(gameOperations.announce, ({ channel, message }) => {
    for (const one of chosen(channel)) one.notifyAll({ type: 'announcement', message });
    const all = sessionsOf(channel);
    const untold = all.filter(isUntold).length;
    return { sessions: all.length - untold, untold };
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
