import { expect, onTestFinished, test } from 'vitest';
import { crashOrHang, fullDisk, tradeThroughFaults } from '../players/conservation.ts';
import { postgres } from '../support/postgres.ts';
import { rethinkdb } from '../support/rethinkdb.ts';
import { STARTERS } from '../support/shared-servers.ts';

const patient = { timeout: 60 * 60_000 };

/** The pauses last by turns for less than a lease and for more. */
async function fiftyKills(service) {
  const tally = await tradeThroughFaults({ kills: 50, faultEvery: 5, pauses: [200, 4000], ...service });
  console.log(tally);
  expect(tally.repeats).toBeGreaterThan(0);
}

test('50 kills, with pauses and full disks, change no total on the embedded store', patient, () =>
  fiftyKills({ outage: fullDisk }),
);

for (const [name, isHere] of Object.entries({ postgres, rethinkdb })) {
  test.skipIf(!isHere)(`50 kills, with pauses and outages, change no total on ${name}`, patient, async () => {
    const database = await STARTERS[name]();
    onTestFinished(database.stop);
    await fiftyKills({ config: { store: database.url() }, processes: 3, outage: crashOrHang(database) });
  });
}
