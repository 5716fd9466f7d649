// The audit lines that operators can read back. The log has all of them, and the store keeps the latest.
import { randomBytes } from 'node:crypto';
import { z } from 'zod';
import { defineOperation, Operations, throttledLog, type AuditEvent, type Module } from '../plugins/index.js';
import { AUDIT_TABLE, pagesOf, Store } from '../store/index.js';
import { messageOf } from '../wire/index.js';

const MOST_KEPT = 10_000;
const LONGEST_INPUT = 2000;
/** So many lines are read at a time, and written between two looks at their number. */
const STEP = 500;

const auditLine = z.object({
  id: z.string(),
  at: z.iso.datetime(),
  by: z.string(),
  route: z.string(),
  input: z.string().describe('JSON without its secrets, cut short if it is long.'),
  failure: z.string().nullable().describe('The code of its error, if it failed in any process.'),
});

export const auditOperations = {
  listAudit: defineOperation({
    route: 'GET /admin/log/audit',
    commands: { audit: { usage: '[search...]', columns: ['at', 'by', 'route', 'input', 'failure'], yields: true } },
    summary: 'Lists who has changed what, newest first',
    input: z.strictObject({
      search: z.string().max(200).default('').describe('Part of the caller, the route or the input.'),
      after: z.string().max(100).optional().describe('The last `id` of the page before.'),
      limit: z.coerce.number().int().min(1).max(1000).default(50),
    }),
    output: z.array(auditLine),
  }),
};

async function removeOldest(store: Store): Promise<void> {
  let seen = 0;
  for await (const docs of pagesOf(store, AUDIT_TABLE, STEP)) {
    const removals = docs.filter(() => ++seen > MOST_KEPT).map(({ id }) => ({ id }));
    if (removals.length > 0) await store.remove(AUDIT_TABLE, removals);
  }
}

/** Every role has it, since a line is stored by the process that was asked. */
export const auditLogModule: Module = ({ use, log }) => {
  const warn = throttledLog(log);
  const writing = new Set<Promise<unknown>>();
  let written = 0;
  /** In thousandths of a millisecond, so that this process's lines keep their order. */
  let lastTime = 0;

  async function add(store: Store, { input, ...event }: AuditEvent): Promise<void> {
    lastTime = Math.max(lastTime + 1, Date.now() * 1000);
    // Ids fall with time, since a range is read upwards.
    const id = `${Number.MAX_SAFE_INTEGER - lastTime}-${randomBytes(3).toString('hex')}`;
    const text = JSON.stringify(input);
    const shown = text.length > LONGEST_INPUT ? `${Buffer.from(text.slice(0, LONGEST_INPUT)).toString()}…` : text;
    const put = store.put(AUDIT_TABLE, [{ doc: { id, at: new Date().toISOString(), ...event, input: shown } }]);
    writing.add(put);
    await put.finally(() => writing.delete(put));
    if (written++ % STEP === 0) await removeOldest(store);
  }

  return {
    init() {
      const [operations, store] = [use(Operations), use(Store)];
      // Nothing waits for it, so that a kick works while the store is down.
      operations.onAudit((event) =>
        add(store, event).catch((error: unknown) => warn({ cause: messageOf(error) }, 'Could not store an audit line')),
      );
      operations.handle(auditOperations.listAudit, async ({ search, after, limit }) => {
        await Promise.allSettled(writing);
        const wanted = search.trim().toLowerCase();
        const found = [];
        for await (const docs of pagesOf(store, AUDIT_TABLE, STEP, { after })) {
          const lines = docs.flatMap((doc) => auditLine.safeParse(doc).data ?? []);
          found.push(
            ...lines.filter(({ by, route, input }) => `${by} ${route} ${input}`.toLowerCase().includes(wanted)),
          );
          if (found.length >= limit) break;
        }
        return found.slice(0, limit);
      });
    },
  };
};
