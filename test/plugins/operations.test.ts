import { expect, test } from 'vitest';
import { Operations, z } from 'realmgate';
import { MemoryStore } from 'realmgate/testing';
import { plugin, startGate } from '../support/gate.js';

const gift = {
  route: 'POST /admin/gifts',
  summary: 'Gives gold',
  input: z.strictObject({}),
  output: z.object({ from: z.string() }),
  commands: { give: {} },
};
const declares = plugin(({ use }) => use(Operations).declare(gift), 'declares');
const handles = (run, name = 'handles') => plugin(({ use }) => use(Operations).handle(gift, run), name);
const bank = handles(() => ({ from: 'bank' }));

async function pair(here, there) {
  const store = new MemoryStore({ shared: true });
  const gate = await startGate({ store, channels: [], plugins: [here] });
  await startGate({ store, channels: [], plugins: [there] });
  await expect.poll(async () => (await gate.admin.listProcesses()).filter((one) => one.reachable)).toHaveLength(2);
  return gate;
}

test.each([
  ['before', [declares, bank]],
  ['after', [bank, declares]],
])('an operation that is declared %s its handler loads is handled, and outlasts the handler', async (_, plugins) => {
  const gate = await startGate({ plugins });
  expect(await gate.admin.runCommand({ line: 'give' })).toEqual({ output: 'from: bank' });
  await gate.admin.unloadPlugin({ name: 'handles' });
  expect(await gate.rest('POST', '/admin/gifts')).toEqual({
    status: 404,
    body: { code: 'not_found', message: 'No running process handles POST /admin/gifts.' },
  });
});

test('two handlers of one route stop the start', async () => {
  await expect(startGate({ plugins: [bank, handles(() => ({}), 'rival')] })).rejects.toThrow(
    'Both "handles" and "rival" handle POST /admin/gifts.',
  );
});

test('an operation goes to the process that handles it', async () => {
  const gate = await pair(declares, bank);
  expect((await gate.rest('POST', '/admin/gifts')).body).toEqual({ from: 'bank' });
});

test('a handler that fails is not run again elsewhere, whatever its message', async () => {
  const failing = handles(() => Promise.reject(new Error('No running process handles POST /admin/gifts.')));
  const gate = await pair(failing, bank);
  expect((await gate.rest('POST', '/admin/gifts')).status).toBe(500);
});
