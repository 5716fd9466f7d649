import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { writeExport } from '../../src/store/export-file.js';
import { exportStore, importStore } from '../../src/store/index.js';
import { TABLES } from '../../src/store/schema.js';
import { postgres } from '../support/postgres.js';
import { findProgram } from '../support/programs.js';
import { scratch } from '../support/scratch.js';
import { emptyStoreOn } from '../support/shared-store.js';

const HERE = { embedded: true, postgres, rethinkdb: findProgram('rethinkdb') };
const kinds = Object.keys(HERE);

const docs = [
  { id: '龙'.repeat(1000), bag: { $reql_type$: 'x' } },
  { id: 'a\0\x01', ['__proto__']: { admin: true }, text: '\u2028\n\0\x010000\ud83d', numbers: [1e300, 5e-324, 0.1] },
  ...Array.from({ length: 150 }, (_, n) => ({ id: `p${n}` })),
];
const rows = TABLES.filter((table) => /players|values|meta/.test(table)).flatMap((table) =>
  docs.map((doc) => ({ table, doc })),
);
const byPath = (all) => Object.fromEntries(all.map(({ table, doc }) => [`${table}/${doc.id}`, doc]));

test.for(kinds.flatMap((from) => kinds.filter((to) => to !== from).map((to) => [from, to])))(
  'export and import move awkward documents from %s to %s unchanged',
  async (route, { skip }) => {
    skip(route.some((kind) => !HERE[kind]));
    const path = join(scratch(), 'move.jsonl');
    await writeExport(path, 1, rows);
    for (const kind of route) {
      const storage = { data: scratch(), store: kind === 'embedded' ? undefined : await emptyStoreOn(kind) };
      expect(await importStore(storage, path)).toEqual({ written: rows.length, unchanged: 0 });
      expect(await importStore(storage, path)).toEqual({ written: 0, unchanged: rows.length });
      await exportStore(storage, path, { overwrite: true });
    }
    const lines = readFileSync(path, 'utf8').trimEnd().split('\n').slice(1, -1);
    expect(byPath(lines.map((line) => JSON.parse(line)))).toEqual(byPath(rows));
  },
);
