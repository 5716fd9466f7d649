import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { binaryFormatter, catalogOf, defineCall, inspectFrame, parseCatalog, t, toHex } from 'realmgate/packets';
import { formatReport, startGame } from 'realmgate/testing';
import { expect, onTestFinished, test } from 'vitest';
import { titleOf } from '../../src/inspection/index.ts';
import { callKeyOf, encodeDecline, numberCall } from '../../src/packets/index.ts';
import { playUntil, Say } from '../client/support.ts';
import { startGate } from '../support/gate.ts';
import { packets, project } from '../support/packets-command.ts';
import { Ask, asking, Poke } from './support.ts';

const FRAMES = [
  numberCall(Ask.request.encode({ text: 'hi' }), 7),
  numberCall(Ask.reply.encode({ text: 'ho' }), 7),
  encodeDecline(callKeyOf(Ask.description), 0xffff_ffff, { code: 'no', message: 'No.' }),
];

test.each([
  [{ name: '' }, 'A call needs a name.'],
  [{ tag: 256 }, 'Bad: A DarkRift tag is a whole number from 0 to 255'],
  [{ subject: undefined }, 'Bad: A DarkRift subject'],
  [{ header: '01' }, 'only DarkRift carries calls'],
  [{ fields: {} }, '"fields" is not one of name, doc, tag, subject, request, reply'],
  [{ reply: { gold: 5 } }, 'The field "gold" must be a field type'],
  [{ request: { all: binaryFormatter() } }, 'a call cannot have one'],
])('the declaration %j is refused', (keys, message) => {
  expect(() => defineCall({ name: 'Bad', tag: 1, subject: 1, ...keys })).toThrow(message);
});

test('a catalog holds calls beside packets, and is checked', () => {
  const catalog = catalogOf([Ask, Say, Poke]);
  expect(catalog).toEqual({ version: 1, packets: [Say.description], calls: [Ask.description, Poke.description] });
  expect(parseCatalog(JSON.stringify(catalog))).toEqual(catalog);
  expect(catalogOf([Say])).not.toHaveProperty('calls');
  const parse = (keys) => () => parseCatalog({ ...catalog, calls: [{ ...Ask.description, ...keys }] });
  expect(parse({ tag: 300 })).toThrow('wrong at calls[0].tag');
  expect(parse({ reply: [{ name: 'x', type: { kind: 'quantized', step: 0 } }] })).toThrow('wrong in Ask');
  expect(parse({ reply: [{ name: 'x', type: { kind: 'object' } }] })).toThrow('wrong in Ask');
});

test('the inspector reads requests and answers, and says where one goes wrong', () => {
  const catalog = catalogOf([Poke, Ask]);
  const summary = (frame) => {
    const inspection = inspectFrame(catalog, frame);
    return [titleOf(inspection), ...inspection.fields.flatMap(({ value }) => value ?? [])];
  };
  expect(FRAMES.map(summary)).toEqual([
    ['Ask, request', 7, 'hi'],
    ['Ask, reply', 7, 'ho'],
    ['Ask, declined', 0xffff_ffff, 'no', 'No.'],
  ]);
  const other = (subject) => defineCall({ name: 'X', tag: 2, subject, request: { n: t.u8 } }).request.encode({ n: 9 });
  expect(inspectFrame(catalog, other(0x1234))).toMatchObject({ status: 'partial', packet: { name: 'Ask' } });
  expect(inspectFrame(catalog, other(77)).problem.message).toBe('No call has tag 2 and subject 77.');
});

test('the packets command catalogs, checks, generates and decodes calls', async () => {
  const source = (type) => `import { defineCall, t } from 'realmgate/packets';
    defineCall({ name: 'Ask', tag: 2, subject: 0x1234, request: { text: t.string }, reply: { text: t.${type} } });`;
  const folder = project({ 'src/calls.ts': source('string') });
  await packets(folder, ['catalog', 'src', '--out', 'catalog.json']);
  expect(JSON.parse(readFileSync(join(folder, 'catalog.json'), 'utf8'))).toEqual(catalogOf([Ask]));
  expect((await packets(folder, ['csharp', 'catalog.json'])).out).toContain('Call<Ask.Reply>');
  const { out } = await packets(folder, ['decode', '-c', 'catalog.json', '--json', ...FRAMES.map(toHex)]);
  expect(JSON.parse(out).map(({ name, variant, fields }) => [name, variant, fields.at(-1).value])).toEqual([
    ['Ask', 'request', 'hi'],
    ['Ask', 'reply', 'ho'],
    ['Ask', 'declined', 'No.'],
  ]);
  writeFileSync(join(folder, 'src/calls.ts'), source('u8'));
  const check = await packets(folder, ['catalog', 'src', '--out', 'catalog.json', '--check']);
  expect(check.err).toContain('It differs in Ask.');
});

test("the test kit's client makes calls, and shows the cause of `internal`", async () => {
  const game = await startGame({ plugins: asking().plugins });
  onTestFinished(game.stop);
  const client = await game.join();
  expect(await client.call(Ask, { text: 'hi' })).toEqual({ text: 'hi' });
  await expect(client.call(Ask, { text: 'misfit' })).rejects.toMatchObject({
    code: 'internal',
    cause: expect.stringContaining('Ask (reply).text must be'),
  });
});

test('bots time their calls, and count declines', async () => {
  const { url } = await startGate({ plugins: asking().plugins });
  const script = ({ client }) => ({
    async tick() {
      await client.call(Ask, { text: 'hi' });
      await client.call(Ask, { text: 'decline' }).catch(() => {});
    },
  });
  const report = await playUntil(({ declined }) => declined['Ask: sold_out'] > 10, { url, script });
  expect(report.latency.Ask.samples).toBeGreaterThan(10);
  expect(report.isClean).toBe(true);
  expect(formatReport(report)).toMatch(/Declined calls\n +\d+ {2}Ask: sold_out/);
});
