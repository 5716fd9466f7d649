import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { matchesInFile } from '../../src/game/tcp/matches-in-file.js';
import { scratch } from '../support/scratch.js';

test('every line of a long table is searched whole, wherever a piece of it ends', async () => {
  const path = join(scratch(), 'table');
  const rows = Array.from({ length: 20_000 }, (_, at) => [String(at), String(at * 7)]);
  writeFileSync(path, rows.map(([a, b]) => `row ${a} has ${b}\n`).join(''));
  expect(await matchesInFile(path, /row (\d+) has (\d+)/g)).toEqual(rows);
  expect(await matchesInFile(`${path}6`, /row/g)).toEqual([]);
});
