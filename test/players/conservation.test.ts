import { expect, test } from 'vitest';
import { findProgram } from '../support/programs.ts';
import { ownDatabase } from '../support/shared-store.ts';
import { crashOrHang, fullDisk, tradeThroughFaults } from './conservation.ts';

const brief = { kills: 2, faultEvery: 2, pauses: [200] };
const patient = { timeout: 300_000 };

test.skipIf(!findProgram('prlimit'))('goods are conserved through faults, on the embedded store', patient, async () => {
  expect((await tradeThroughFaults({ ...brief, outage: fullDisk })).repeats).toBeGreaterThan(0);
});

test('goods are conserved through faults, across processes', patient, async () => {
  const database = await ownDatabase();
  const service = { config: { store: database.url() }, processes: 2, outage: crashOrHang(database) };
  expect((await tradeThroughFaults({ ...brief, ...service })).repeats).toBeGreaterThan(0);
});
