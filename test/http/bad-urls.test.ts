import { Http } from 'realmgate';
import { expect, test } from 'vitest';
import { plugin, startGate } from '../support/gate.ts';

const things = plugin(({ use }) => use(Http).route({ method: 'DELETE', url: '/things/:id', handler: () => ({}) }));

test.each([
  ['a broken escape', '%ff', 400],
  ['an overlong parameter', 'a'.repeat(3000), 414],
])('a path with %s gets an error of the usual shape', async (_, id, status) => {
  const gate = await startGate({ plugins: [things] });
  expect(await gate.http('DELETE', `/things/${id}`)).toEqual({
    status,
    body: { code: 'invalid', message: expect.any(String) },
  });
});
