import { Admission, refuse } from 'realmgate';
import { describe, expect, test } from 'vitest';
import { lobby } from '../support/clients.ts';
import { plugin, startGate } from '../support/gate.ts';

describe.each(['check', 'enter'])('a JavaScript plugin whose %s hook gives', (step) => {
  async function joinPast(...hooks) {
    const gate = await startGate({
      plugins: [plugin(({ use }) => hooks.forEach((hook) => use(Admission)[step](hook)))],
    });
    return { answer: await (await lobby(gate)).join(), count: await gate.count(), logs: gate.logs };
  }

  test('null does not let the client past the hooks after it', async () => {
    const { answer } = await joinPast(
      () => null,
      () => refuse('auth', 'Banned.'),
    );
    expect(answer).toEqual(refuse('auth', 'Banned.'));
  });

  test.each([
    ['a row', async () => ({ name: 'ann', status: 1, password: 'secret' })],
    ['a set', () => new Set()],
  ])('%s refuses, shows the client nothing of it, and is logged', async (_, hook) => {
    const { answer, count, logs } = await joinPast(hook);
    expect([answer, count]).toEqual([refuse('unavailable', 'A check could not run. Try again shortly.'), 0]);
    expect(logs).toContainEqual(expect.objectContaining({ msg: 'Plugin "test" failed' }));
  });
});
