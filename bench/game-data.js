// Reloads a table of 100,000 rows that refers to itself: node bench/game-data.js, after a build.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { defineTable, GameData, z } from 'realmgate';
import { startGame } from 'realmgate/testing';

const ROWS = 100_000;
const schema = z.object({
  id: z.int(),
  name: z.string(),
  price: z.int(),
  weight: z.number(),
  stackable: z.boolean(),
  kind: z.enum(['weapon', 'junk']),
  parts: z.array(z.int()),
  note: z.string(),
});
const rowsOf = (price) =>
  Array.from({ length: ROWS }, (_, id) => ({
    id,
    name: `Item ${id}`,
    price,
    weight: id / 4,
    stackable: id % 2 === 0,
    kind: 'junk',
    parts: [id >> 1, id >> 2],
    note: 'Long, sharp and heavy',
  }));
const cellOf = (value) => (Array.isArray(value) ? value.join('|') : /,/.test(value) ? `"${value}"` : value);
const WRITERS = {
  csv: (rows) => [Object.keys(rows[0]), ...rows.map((row) => Object.values(row).map(cellOf))].join('\r\n'),
  json: (rows) => JSON.stringify(rows),
};

const folder = mkdtempSync(join(tmpdir(), 'realmgate-'));
for (const [format, write] of Object.entries(WRITERS)) {
  const file = `items.${format}`;
  const Items = defineTable({ file, schema, references: { parts: () => Items } });
  const game = await startGame({ config_path: folder });
  writeFileSync(join(folder, file), write(rowsOf(1)));
  await game.gate.use(GameData).load(Items);
  writeFileSync(join(folder, file), write(rowsOf(2)));
  const delays = monitorEventLoopDelay({ resolution: 1 });
  const [start, cpu] = [performance.now(), process.cpuUsage()];
  delays.enable();
  await game.gate.admin.reloadGameData();
  const { user, system } = process.cpuUsage(cpu);
  const [wall, used, pause] = [performance.now() - start, (user + system) / 1e3, delays.max / 1e6].map(Math.round);
  console.log(`${format}: ${wall} ms, ${used} ms of CPU, longest pause ${pause} ms`);
  await game.stop();
}
rmSync(folder, { recursive: true });
