// An export is lines of JSON: a header, one { table, doc } a document, and a last line that counts them.
import { createReadStream } from 'node:fs';
import { z } from 'zod';
import { decodeChunks } from '../text-files/index.js';
import { messageOf, RealmgateError } from '../wire/index.js';
import { writeDurably } from './durable-file.js';
import { parseDoc, putEdit } from './edits.js';
import { MAX_DOCUMENT_BYTES } from './limits.js';
import { checkVersion, TABLES } from './schema.js';
import type { Doc } from './store.js';

export interface ExportRow {
  table: string;
  doc: Doc;
}

const Header = z.object({ realmgate_export: z.literal(1), schema: z.unknown() });
const End = z.object({ end: z.number() });
// The document passes through as it is, since a parsed copy would lose a field named `__proto__`.
const Line = z.object({ table: z.string(), doc: z.custom<Doc>((doc) => typeof doc === 'object' && doc !== null) });

/** Leaves room for a file whose characters some tool has escaped. */
const MAX_LINE = 8 * MAX_DOCUMENT_BYTES;
const CHUNK_CHARACTERS = 1 << 16;

/** Gives the number of documents. */
export async function writeExport(path: string, schema: number, rows: AsyncIterable<ExportRow>): Promise<number> {
  let count = 0;
  async function* chunks() {
    let chunk = `${JSON.stringify({ realmgate_export: 1, schema })}\n`;
    for await (const row of rows) {
      count++;
      chunk += `${JSON.stringify(row)}\n`;
      if (chunk.length < CHUNK_CHARACTERS) continue;
      yield chunk;
      chunk = '';
    }
    yield `${chunk}${JSON.stringify({ end: count })}\n`;
  }
  await writeDurably(path, chunks());
  return count;
}

/** Hands over a file's rows one by one, and gives its schema version. A fault shows only when it is reached. */
export async function readExport(path: string, take: (row: ExportRow) => unknown): Promise<number> {
  const seen = new Set<string>();
  let schema: number | undefined;
  let ended = false;
  let number = 0;
  const fault = (reason: string) => new RealmgateError('invalid', `${path}, line ${number}: ${reason}`);

  function rowOf(json: unknown): ExportRow {
    const { table, doc } = Line.safeParse(json).data ?? {};
    if (table === undefined || !doc) throw fault('Expected { "table", "doc" }.');
    if (!TABLES.includes(table)) throw fault(`There is no table "${table}".`);
    let text;
    try {
      ({ text } = putEdit(table, { doc }));
    } catch (error) {
      throw fault(messageOf(error));
    }
    if (seen.has(`${table}/${doc.id}`)) throw fault(`"${doc.id}" is in ${table} twice.`);
    seen.add(`${table}/${doc.id}`);
    return { table, doc: parseDoc(text) };
  }

  for await (const line of linesOf(path)) {
    number++;
    if (!line.trim()) continue;
    if (ended) throw fault('There is more after the last line of the export.');
    const json = parseLine(line);
    if (schema === undefined) {
      const header = Header.safeParse(json).data;
      if (!header) throw fault('Expected the first line of a file from "realmgate export".');
      schema = checkVersion(header.schema, path);
    } else if (json === undefined) throw fault('This is not JSON. The file may be cut short.');
    else if (typeof json !== 'object' || !json || !('end' in json)) await take(rowOf(json));
    else if (End.safeParse(json).data?.end === seen.size) ended = true;
    else throw fault(`The file has ${seen.size} documents, but its "end" counts ${JSON.stringify(json.end)}.`);
  }
  if (schema === undefined || !ended) throw fault('The file is cut short: it has no "end" line.');
  return schema;
}

function parseLine(line: string): unknown {
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}

/** Not `readline`, which has no limit on a line, and in some versions also breaks one at U+2028. */
async function* linesOf(path: string): AsyncGenerator<string> {
  let rest = '';
  try {
    for await (const text of decodeChunks(createReadStream(path))) {
      const [first = '', ...others] = text.split('\n');
      const lines = [rest + first, ...others];
      rest = lines.pop() ?? '';
      if (rest.length > MAX_LINE) throw new Error('it has a line that is longer than any document');
      yield* lines;
    }
    yield rest;
  } catch (error) {
    throw new RealmgateError('invalid', `${path} cannot be read: ${messageOf(error)}`, { cause: error });
  }
}
