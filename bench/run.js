// Usage: npm run bench [-- JOB…]. docs/performance.md has the method.
import { execFileSync } from 'node:child_process';
import { cpus } from 'node:os';
import * as cluster from './jobs/cluster.js';
import { csharp } from './jobs/csharp.js';
import * as economy from './jobs/economy.js';
import { matchmaker, matchQuality } from './jobs/matchmaker.js';
import * as peers from './jobs/peers.js';
import * as routes from './jobs/routes.js';
import { storedPlayers } from './jobs/stored-players.js';
import * as tools from './jobs/tools.js';
import * as wide from './jobs/wide.js';
import * as workers from './jobs/workers.js';
import { zone, zoneCapacity, zoneClient, zoneShapes } from './jobs/zone.js';
import { installPeers } from './load/processes.js';

const jobs = {
  zone,
  zoneCapacity,
  zoneClient,
  zoneShapes,
  ...peers,
  ...cluster,
  ...workers,
  ...economy,
  matchmaker,
  matchQuality,
  ...wide,
  ...routes,
  storedPlayers,
  ...tools,
  csharp,
};
const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(jobs);
const unknown = names.find((name) => !Object.hasOwn(jobs, name));
if (unknown) throw new Error(`There is no job "${unknown}". There are ${Object.keys(jobs).join(', ')}.`);
if (process.platform !== 'linux' || cpus().length < 2 || parseInt(process.versions.node) < 22) {
  throw new Error('The benchmarks need Linux, two cores, and for Colyseus, Node 22 or later.');
}

installPeers();
// The measured server has the first core to itself.
execFileSync('taskset', ['-apc', `1-${cpus().length - 1}`, String(process.pid)]);
const shown = (value) =>
  typeof value === 'number' ? value.toLocaleString('en', { maximumSignificantDigits: 3 }) : (value ?? '');

console.log(`Node ${process.version} on ${cpus().length} cores of ${cpus()[0].model}`);
for (const name of names) {
  console.log(`\n${name}`);
  const rows = await jobs[name]();
  const columns = [...new Set(rows.flatMap(Object.keys))];
  for (const cells of [
    columns,
    columns.map(() => '---'),
    ...rows.map((row) => columns.map((column) => shown(row[column]))),
  ]) {
    console.log(`| ${cells.join(' | ')} |`);
  }
}
process.exit(0);
