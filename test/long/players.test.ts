import { describe, expect, test } from 'vitest';
import { killRepeatedly, raceRepeatedly } from '../players/trials.ts';
import { scratch } from '../support/scratch.ts';
import { hasDatabase, ownDatabase } from '../support/shared-store.ts';

const patient = { timeout: 30 * 60_000 };

test('50 kills on the embedded store lose no acknowledged save and half-save nobody', patient, async () => {
  const acknowledged = await killRepeatedly(50, { data: scratch() });
  console.log({ acknowledged });
  expect(acknowledged).toBeGreaterThan(0);
});

describe.runIf(hasDatabase)('on a database', () => {
  test('50 kills, every fifth with the database, lose no acknowledged save and half-save nobody', patient, async () => {
    const server = await ownDatabase();
    const withDatabase = (kill) => kill % 5 === 4 && server.restart();
    const acknowledged = await killRepeatedly(50, { store: server.url(), data: scratch() }, withDatabase);
    console.log({ acknowledged });
    expect(acknowledged).toBeGreaterThan(0);
  });

  test('500 races of two logins leave one session, and lose or duplicate nothing', patient, async () => {
    const store = (await ownDatabase()).url();
    const tally = await raceRepeatedly(500, 25, [
      { store, data: scratch() },
      { store, data: scratch() },
    ]);
    console.log(tally);
    expect(tally.pauses).toBe(20);
  });
});
