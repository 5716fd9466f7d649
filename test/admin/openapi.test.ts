import { defineOperation, Operations } from 'realmgate';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { builtInOperations } from '../../src/app/built-ins.js';
import { joinTcp } from '../support/clients.js';
import { plugin, startGate } from '../support/gate.js';

const describeApi = async (gate) => (await gate.http('GET', '/openapi.json')).body;
const entriesOf = ({ paths }) =>
  Object.entries(paths).flatMap(([path, verbs]) =>
    Object.entries(verbs).map(([verb, one]) => ({ path, verb, ...one })),
  );
const schemaIn = ({ content }) => content['application/json'].schema;

test('it describes every operation once, under an id of its own', async () => {
  const entries = entriesOf(await describeApi(await startGate()));
  expect(entries.map(({ verb, path }) => `${verb.toUpperCase()} ${path.replace(/{(\w+)}/g, ':$1')}`).sort()).toEqual(
    Object.values(builtInOperations)
      .map(({ route }) => route)
      .sort(),
  );
  expect(new Set(entries.map(({ operationId }) => operationId)).size).toBe(entries.length);
});

test('an input is split into path, query and body', async () => {
  const { paths } = await describeApi(await startGate());
  const { parameters, requestBody } = paths['/admin/channels/{id}/drain'].post;
  expect(parameters).toEqual([{ name: 'id', in: 'path', required: true, schema: { type: 'string' } }]);
  expect(schemaIn(requestBody)).toMatchObject({ required: ['seconds'], properties: { seconds: { maximum: 86_400 } } });
  expect(schemaIn(requestBody).properties).not.toHaveProperty('id');
  expect(paths['/admin/sessions'].get.parameters).toContainEqual(
    expect.objectContaining({ name: 'limit', in: 'query', required: false }),
  );
});

test('real answers fit their descriptions', async () => {
  const gate = await startGate({ auth: { accounts: { hash_cost: 1 } } });
  const login = await gate.http('POST', '/lobby/accounts/register', { name: 'ann', password: 'correct horse' });
  await joinTcp(gate, { token: login.body.token });
  await gate.admin.drainChannel({ id: 'one', seconds: 60 });
  const api = await describeApi(gate);
  const lists = entriesOf(api).filter(({ verb, parameters }) => verb === 'get' && !parameters.some((p) => p.required));
  // That one answers only with workers.
  for (const { path, responses } of lists.filter(({ path }) => path !== '/admin/restart')) {
    const { body } = await gate.rest('GET', path);
    expect(z.fromJSONSchema(schemaIn(responses[200])).safeParse(body).error, path).toBeUndefined();
  }
  const { body } = await gate.rest('GET', '/admin/sessions?limit=none');
  expect(z.fromJSONSchema(schemaIn(api.components.responses.Failure)).parse(body).code).toBe('invalid');
});

test("a plugin's operation comes and goes with it, whatever its schemas hold", async () => {
  const tree = z.object({ when: z.date(), children: z.lazy(() => z.array(tree)) });
  const grow = defineOperation({
    route: 'POST /admin/trees',
    summary: 'Grows',
    input: z.object({ tree }),
    output: tree,
  });
  const gate = await startGate({ plugins: [plugin(({ use }) => use(Operations).handle(grow, ({ tree }) => tree))] });
  const { requestBody } = (await describeApi(gate)).paths['/admin/trees'].post;
  const { $id, $defs, properties } = schemaIn(requestBody);
  expect($id).toBeDefined();
  expect($defs).toHaveProperty(properties.tree.$ref.replace('#/$defs/', ''));
  await gate.admin.unloadPlugin({ name: 'test' });
  expect((await describeApi(gate)).paths).not.toHaveProperty(['/admin/trees']);
});
