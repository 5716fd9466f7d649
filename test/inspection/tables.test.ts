import { describe, expect, test } from 'vitest';
import { inspectFrame, Legend, parseTable } from '../../src/inspection/index.js';
import { catalogOf, fromHex } from '../../src/packets/index.js';

const rowsOf = (table) => [...table].map(([id, row]) => [id, Object.fromEntries(row)]);

test.each([
  ['a.csv', 'id,name\n1000,"Sword, long"\n7,盾\n'],
  ['a.csv', '\uFEFFItems\r\n\r\n Name ; ID \r\nSword, long;1.000\r\n;\r\n盾;007\r\n'],
  ['a.csv', 'sep=;\nitem;name;\n0x3E8;Sword, long;\n7.0;盾;'],
  ['a.tsv', '1000\tSword, long\n7\t盾'],
  ['a.json', '{"1000": "Sword, long", "7": {"Name": "盾", "dec": null}}'],
  ['a.JSON', '[{"name": "Sword, long", "id": 1000}, {"id": "7", "name": "盾"}]'],
])('reads %s: %j', (name, text) => {
  expect(Object.fromEntries(rowsOf(parseTable(name, text)))).toEqual({
    1000: { name: 'Sword, long' },
    7: { name: '盾' },
  });
});

test.each([
  ['a.csv', 'id,name\n1,a\n1,b', 'Row 3 repeats the id 1'],
  ['a.csv', 'id,name\n1,a, b', 'Row 2 has more cells'],
  ['a.csv', 'id,name\n1,"a\n2,b', 'Row 2'],
  ['a.csv', 'id,name\n1.2E+11,a', 'rounded'],
  ['a.csv', '', 'needs a column'],
  ['a.json', '{"items": [{"id": 1}]}', 'holds a list of rows'],
  ['a.json', '{', 'Cannot read the table a.json'],
])('refuses %s: %j', (name, content, message) => expect(() => parseTable(name, content)).toThrow(message));

test.each([
  ['Game data - NPC.csv', 'id,name\n9,Smith'],
  ['NPC - Sheet1.csv', 'id,name\n9,Smith'],
  ['NPC (1).csv', 'id,name\n9,Smith'],
  ['npcs - Copy (2).csv', 'id,name\n9,Smith'],
  ['NPC.csv', 'Level,Map ID,NPC ID,Name\n1,2,9,Smith'],
  ['NPC.csv', 'All of them,2030\nName,monster_id\nSmith,9'],
  ['NPC.csv', 'No,Name,Map ID\n9,Smith,2'],
  ['NPC.json', '[{"name": "Smith", "npcId": 9}]'],
])('%s with %j names the NPC', (file, text) => {
  const legend = new Legend();
  legend.addTable(file, parseTable(file, text));
  const field = { name: 'kind', type: { kind: 'varuint' }, lookup: { table: 'NPC' } };
  expect(legend.meaningOf({ field, value: 9 }, [])).toMatchObject({ text: 'Smith' });
});

describe('a legend', () => {
  const legend = new Legend();
  legend.addTable(
    'templates.json',
    parseTable('.json', '{"1": {"content": "x", "title": "@1 the ^1`N|2"}, "2": "Hi"}'),
  );
  legend.addTable('NPCs.csv', parseTable('.csv', 'id,kind,name,name2\n9,human,Smith,Ada'));
  legend.addTable('eFacing', parseTable('.json', '{"9": "north", "__proto__": "safe"}'));
  legend.addFunctions({ join: (...values) => values.join('+'), fail: () => JSON.parse('') });

  const u8 = { kind: 'int', bytes: 1, signed: false };
  function meaning(fields, body) {
    const catalog = catalogOf([{ name: 'P', framing: 'feather', header: '01', signatures: [{ fields }] }]);
    const inspection = inspectFrame(catalog, Uint8Array.of(fromHex(body).length + 2, 1, ...fromHex(body), 0));
    const found = legend.meaningOf(inspection.fields[0], [inspection.fields]);
    return found.text ?? `(${found.lacking})`;
  }

  test.each([
    [{ lookup: { table: 'NPC' } }, 'Smith'],
    [{ lookup: { table: 'NPC', columns: ['Kind', 'name2'] } }, 'human · Ada'],
    [{ lookup: { table: 'FS' } }, '(not in FS)'],
    [{ lookup: { table: 'MAP' } }, '(no MAP table)'],
    [{ display: { name: 'join', args: ['@B', 'text'] } }, '9+5+text'],
    [{ display: { name: 'eFacing' } }, 'north'],
    [{ display: { name: 'constructor' } }, '(no function constructor)'],
    [{ display: { name: 'fail' } }, expect.stringContaining('(fail failed: ')],
  ])('explains %j', (notes, expected) => {
    const fields = [
      { name: 'a', type: u8, ...notes },
      { name: 'b', type: u8, mark: '@B' },
    ];
    expect(meaning(fields, '09 05')).toEqual(expected);
  });

  test.each([
    [{ type: { kind: 'template' } }],
    [{ type: { kind: 'fixed', hex: '01000000' }, lookup: { table: 'FS' } }],
  ])('renders the template of %j', (id) => {
    const param = { name: 'p', type: { kind: 'param', holds: 'number' } };
    expect(meaning([{ name: 'id', ...id }, param, param], '01000000 6409000000 6402000000')).toBe('Ada the Smith\nHi');
  });
});
