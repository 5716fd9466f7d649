// Reads a set of tables that belong together. It gives them all, or throws their faults.
import { createHash } from 'node:crypto';
import { readFile, stat } from 'node:fs/promises';
import { decodeText } from '../text-files/index.js';
import { messageOf, RealmgateError } from '../wire/index.js';
import { referencesOf, type TableDeclaration } from './declaration.js';
import { checkReference, checkRows, type ReportFault, type Rows } from './rows.js';
import { readSheet } from './sheet.js';

export interface TableVersion extends Rows {
  /** Of the file's bytes. */
  hash: string;
}

export type Tables = ReadonlyMap<TableDeclaration, TableVersion>;
/** Gives the bytes of a declaration's file. */
export type ReadBytes = (file: string) => Promise<Uint8Array>;

const MOST_MIB = 64;
const MOST_FAULTS = 10;
const NAME_THE_ENCODING = "Save it as UTF-8, or give the table its encoding, such as `encoding: 'gbk'`.";

export async function readBytes(path: string): Promise<Uint8Array> {
  if (/\.(?:xls[xmb]?|ods|numbers)$/i.test(path)) throw new Error('It is a workbook. Save its sheet as CSV.');
  const { size } = await stat(path).catch((cause: unknown) => {
    throw messageOf(cause).startsWith('ENOENT') ? new Error(`There is no file ${path}.`, { cause }) : cause;
  });
  if (size > MOST_MIB * 2 ** 20) throw new Error(`It is over ${MOST_MIB} MiB.`);
  return readFile(path);
}

/** Runs `check`, and throws the first faults that it reports as one error. */
async function gatherFaults(check: (report: ReportFault) => Promise<void>): Promise<void> {
  const lines: string[] = [];
  await check((line) => {
    if (lines.length === MOST_FAULTS) throw new RealmgateError('config', [...lines, 'There are more.'].join('\n'));
    lines.push(line);
  });
  if (lines.length > 0) throw new RealmgateError('config', lines.join('\n'));
}

/** Reads `wanted` from their files, and gives `inUse` with those that are new or have changed. */
export async function readTables(wanted: TableDeclaration[], inUse: Tables, read: ReadBytes): Promise<Tables> {
  const tables = new Map(inUse);
  const isFresh = (declaration: TableDeclaration) => tables.get(declaration) !== inUse.get(declaration);

  async function readTable(declaration: TableDeclaration, report: ReportFault): Promise<void> {
    const { file, encoding } = declaration;
    const bytes = await read(file);
    const hash = createHash('sha256').update(bytes).digest('hex');
    if (hash === inUse.get(declaration)?.hash) return;
    const sheet = await readSheet(decodeText(bytes, { file, encoding, advice: NAME_THE_ENCODING }), declaration);
    tables.set(declaration, { ...(await checkRows(sheet, declaration, report)), hash });
  }

  await gatherFaults(async (report) => {
    for (const one of wanted) {
      await readTable(one, report).catch((error: unknown) =>
        report(error instanceof RealmgateError ? error.message : `${one.file}: ${messageOf(error)}`),
      );
    }
  });
  // Only now, since a row with a bad cell would also be missed by each row that refers to it.
  await gatherFaults(async (report) => {
    for (const [declaration, rows] of tables) {
      for (const [column, target] of referencesOf(declaration)) {
        const targetRows = tables.get(target);
        if (!targetRows || !(isFresh(declaration) || isFresh(target))) continue;
        await checkReference({ file: declaration.file, rows, column }, { file: target.file, rows: targetRows }, report);
      }
    }
  });
  return tables;
}
