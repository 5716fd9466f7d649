// No process has a list of the types of records, so these go by what is stored, and run no upgrade.
import { z } from 'zod';
import { defineOperation, type Operations } from '../../plugins/index.js';
import { firstOfEachGroup, pagesOf, RECORDS_TABLE } from '../../store/index.js';
import { RealmgateError } from '../../wire/index.js';
import type { Components } from '../components.js';
import { parseStored, playerId as id, storedIn } from '../data/document.js';
import { recordDocument } from '../records/stored-records.js';
import { EDIT_BYTES, editFields, fieldEdit } from './edit-fields.js';

const MOST_TYPES = 1000;
/** Whole records are read, and one may have 4 MiB. */
const RECORDS_A_READ = 10;
const PREVIEW_LENGTH = 120;

const type = id.regex(/^[^/]*$/, 'A type\'s name has no "/"');
const record = z.object({
  type: z.string(),
  id: z.string(),
  saved_at: z.string(),
  version: z.int(),
  data: z.unknown(),
});

export const recordOperations = {
  listRecordTypes: defineOperation({
    route: 'GET /admin/stored/records',
    commands: { 'record-types': { yields: true } },
    summary: 'Lists the types that have a stored record',
    input: z.strictObject({}),
    output: z.array(z.object({ type: z.string() })),
  }),
  listRecords: defineOperation({
    route: 'GET /admin/stored/records/:type',
    commands: { 'find-records': { usage: '<type> [search...]', yields: true } },
    summary: 'Lists the records of a type by id, a page at a time',
    input: z.strictObject({
      type,
      search: id.or(z.literal('')).default('').describe('The start of an id.'),
      after: id.optional().describe('The last id of the page before.'),
      limit: z.coerce.number().int().min(1).max(1000).default(50),
    }),
    output: z.array(
      z.object({ id: z.string(), saved_at: z.string(), preview: z.string().describe('The start of its JSON.') }),
    ),
  }),
  getRecord: defineOperation({
    route: 'GET /admin/stored/records/:type/:id',
    commands: { record: { usage: '<type> <id>', yields: true } },
    summary: 'Gives a record as it is stored',
    input: z.strictObject({ type, id }),
    output: record,
  }),
  editRecord: defineOperation({
    route: 'PATCH /admin/stored/records/:type/:id',
    commands: { 'edit-record': { usage: '<type> <id> <set...>', yields: true } },
    summary: 'Sets fields of a record in a transaction',
    input: z.strictObject({ type, id, ...fieldEdit }),
    output: record,
    bodyLimit: EDIT_BYTES,
  }),
  deleteRecord: defineOperation({
    route: 'DELETE /admin/stored/records/:type/:id',
    commands: { 'delete-record': { usage: '<type> <id>', columns: ['type', 'id'], yields: true } },
    summary: 'Deletes a record',
    input: z.strictObject({ type, id }),
    output: record,
  }),
};

export function handleRecords(operations: Operations, { store, transactions }: Components): void {
  async function read(type: string, id: string): Promise<z.output<typeof record>> {
    const doc = await store.get(RECORDS_TABLE, `${type}/${id}`);
    const found = doc && parseStored(recordDocument, doc, 'record');
    const stored = found && storedIn(found.features, type);
    if (!stored) throw new RealmgateError('not_found', `There is no ${type} ${JSON.stringify(id)}.`);
    return { type, id, saved_at: found.saved_at, version: stored.version, data: stored.data };
  }

  /** A declaration under which a transaction leaves the record at its version. */
  const declarationOf = ({ type, version }: z.output<typeof record>) => ({
    name: type,
    defaults: {},
    upgrades: Array.from({ length: version - 1 }, () => () => {
      throw new Error('it was replaced during the edit');
    }),
  });

  operations.handle(recordOperations.listRecordTypes, async () => {
    const types = [];
    for await (const [type] of firstOfEachGroup(store, RECORDS_TABLE, 1, { limit: MOST_TYPES })) types.push({ type });
    return types;
  });

  operations.handle(recordOperations.listRecords, async ({ type, search, after, limit }) => {
    const start = `${type}/`;
    const page = [];
    const range = { prefix: start + search, after: after && start + after, limit };
    for await (const docs of pagesOf(store, RECORDS_TABLE, RECORDS_A_READ, range)) {
      for (const doc of docs) {
        const { saved_at = '', features = {} } = recordDocument.safeParse(doc).data ?? {};
        const preview = JSON.stringify(storedIn(features, type)?.data ?? null).slice(0, PREVIEW_LENGTH);
        page.push({ id: doc.id.slice(start.length), saved_at, preview });
      }
    }
    return page;
  });

  operations.handle(recordOperations.getRecord, ({ type, id }) => read(type, id));

  operations.handle(recordOperations.editRecord, async ({ type, id, ...edit }) => {
    const declared = declarationOf(await read(type, id));
    await transactions.run([{ type: declared, id, action: 'ref' }], (data) => editFields(data, declared, edit));
    return read(type, id);
  });

  operations.handle(recordOperations.deleteRecord, async ({ type, id }) => {
    const found = await read(type, id);
    return transactions.run([{ type: declarationOf(found), id, action: 'delete' }], () => found);
  });
}
