import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { defineOperation, Operations, type Context } from '../plugins/index.js';
import { RealmgateError } from '../wire/index.js';
import type { GameDeps } from './deps.js';
import { Trace } from './trace.js';

const MOST_TRACES = 16;
const UNREAD_SECONDS = 30;

const id = z.string();
const frame = z.object({
  number: z.int().describe('Counts every frame from 1, so a gap shows how many were skipped.'),
  direction: z.enum(['in', 'out']).describe('`in` is from the client.'),
  at: z.int().describe('Milliseconds since the trace began.'),
  base64: z.string(),
});

export const traceOperations = {
  startTrace: defineOperation({
    route: 'POST /admin/traces',
    summary: "Starts to record a session's frames",
    input: z.strictObject({ session: id }),
    output: z.object({
      id,
      channel: z.string(),
      identity: z.string().nullable(),
      address: z.string(),
      framings: z.object({ in: z.string(), out: z.string() }),
    }),
    everywhere: ([started]) => started,
  }),
  readTrace: defineOperation({
    route: 'GET /admin/traces/:id',
    access: 'admin',
    summary: `Gives a trace's frames past the number \`after\`. A trace ends when unread for ${UNREAD_SECONDS} s`,
    input: z.strictObject({ id, after: z.coerce.number().int().min(0).default(0) }),
    output: z.object({
      frames: z.array(frame),
      seen: z.int().describe('How many frames have passed, skipped ones too.'),
      ended: z.boolean().describe('Whether the session has ended.'),
    }),
    everywhere: ([read]) => read,
  }),
  stopTrace: defineOperation({
    route: 'DELETE /admin/traces/:id',
    summary: 'Ends a trace',
    input: z.strictObject({ id }),
    output: z.object({ id }),
    everywhere: ([stopped]) => stopped,
  }),
};

/** Carries out the operations on traces. While there is none, nothing of this runs. */
export function handleTraces({ use, after }: Context, { sessions }: GameDeps): void {
  const operations = use(Operations);
  const traces = new Map<string, { trace: Trace; cancelEnd: () => void }>();

  function find(id: string) {
    const found = traces.get(id);
    if (found) return found;
    throw new RealmgateError('not_found', `There is no such trace. One ends when unread for ${UNREAD_SECONDS} s.`);
  }

  function keep(id: string, trace: Trace): void {
    traces.get(id)?.cancelEnd();
    traces.set(id, { trace, cancelEnd: after(UNREAD_SECONDS * 1000, () => end(id)) });
  }

  function end(id: string): { id: string } {
    const { trace, cancelEnd } = find(id);
    trace.stop();
    cancelEnd();
    traces.delete(id);
    return { id };
  }

  operations.handle(traceOperations.startTrace, ({ session: key }) => {
    const session = sessions.get(key);
    if (!session) throw new RealmgateError('not_found', `There is no session "${key}".`);
    if (traces.size >= MOST_TRACES) throw new RealmgateError('limit', `A process runs at most ${MOST_TRACES} traces.`);
    const id = randomUUID();
    keep(id, new Trace(session));
    const { channel, identity, address } = session;
    return { id, channel: channel.id, identity: identity?.id ?? null, address, framings: channel.framings };
  });

  operations.handle(traceOperations.readTrace, ({ id, after }) => {
    const { trace } = find(id);
    keep(id, trace);
    return trace.read(after);
  });

  operations.handle(traceOperations.stopTrace, ({ id }) => end(id));
}
