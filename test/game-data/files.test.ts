import iconv from 'iconv-lite';
import { defineTable, z } from 'realmgate';
import { describe, expect, test } from 'vitest';
import { columnOf, rowsOf, tableOf } from './support.ts';

const columns = { name: z.string(), maxHp: z.int().min(1), weight: z.number().optional() };
const read = (content, file = 'a.csv', more = {}) => rowsOf({ [file]: content }, tableOf(file, columns, more));
const ROWS = [
  { id: 1, name: '小白, "the bold"', maxHp: 1200, weight: 0.5 },
  { id: 2, name: 'Wolf', maxHp: 8 },
];
const CLEAN = 'id,name,maxHp,weight\n1,"小白, ""the bold""",1200,0.5\n2,Wolf,8,\n';

describe('a file gives the same rows', () => {
  test.each(
    Object.entries({
      'when it is clean': CLEAN,
      'with a byte-order mark and CRLF': `\uFEFF${CLEAN.replaceAll('\n', '\r\n')}`,
      'in UTF-16': Buffer.from(`\uFEFF${CLEAN}`, 'utf16le'),
      'from a German spreadsheet': 'sep=;\nID;Name;Max HP;Weight\n1;"小白, ""the bold""";1.200;0,5\n2;Wolf;8;',
      'with tabs, and other columns':
        'note\tmax_hp\tweight\tname\tid\nx\t1200\t50%\t小白, "the bold"\t1\n\t8\t\tWolf\t2',
      'with a title and empty rows': `Monsters,,,\n\n${CLEAN.replace('\n2', '\n,,,\n\n2')},,,\n`,
      'when two were joined': CLEAN.replace('\n2', '\n\uFEFFid,name,maxHp,weight\n2'),
      'with spaces around cells': CLEAN.replace('2,Wolf,8,', ' 2 , "Wolf", 8 , '),
    }),
  )('%s', async (_, content) => expect(await read(content)).toEqual(ROWS));

  test('in the encoding that its table names', async () => {
    const bytes = iconv.encode(CLEAN, 'gbk');
    expect(await read(bytes, 'a.csv', { encoding: 'gbk' })).toEqual(ROWS);
    await expect(read(bytes)).rejects.toThrow('a.csv, line 2: It is not UTF-8 text.');
  });

  test.each([
    ['an array', ROWS],
    ['an object by id', Object.fromEntries(ROWS.map(({ id, ...row }) => [id, row]))],
    ['text for numbers', [ROWS[0], { ID: '2', Name: 'Wolf', 'Max HP': '8', Weight: '' }]],
  ])('in JSON, as %s', async (_, data) => expect(await read(JSON.stringify(data), 'a.json')).toEqual(ROWS));

  test('past the size of a batch, with line breaks in cells', async () => {
    const lines = Array.from({ length: 2500 }, (_, id) => `${id},"a\nb",1`);
    expect((await read(['id,name,maxHp', ...lines].join('\n'))).map(({ id }) => id)).toEqual([...lines.keys()]);
    await expect(read(['id,name,maxHp', ...lines, '2500,c,x'].join('\n'))).rejects.toThrow('row 2502, column maxHp');
  });
});

test.each([
  ['whole numbers', z.int(), ['1200', '1 200', '1200.00', '0x4B0', '１２００'], Array(5).fill(1200)],
  ['fractions', z.number(), ['0.15', '0,15', '15%', '1.5E-01'], Array(4).fill(0.15)],
  ['thousands, as the other cells show', z.number(), ['1,234', '0.5'], [1234, 0.5]],
  ['a decimal comma, as the other cells show', z.number(), ['1,234', '0,5'], [1.234, 0.5]],
  ['long ids', z.bigint(), ['9007199254740993'], [9007199254740993n]],
  ['truth', z.boolean(), ['TRUE', 'no', 'WAHR', '0'], [true, false, true, false]],
  ['choices', z.enum(['Weapon', 'junk']), ['weapon', 'JUNK'], ['Weapon', 'junk']],
  ['numbered choices', z.literal([1, 2]), ['2'], [2]],
  ['lists', z.array(z.int()), ['1|2', '1; 2', '1,2', '[1,2]', ''], [...Array(4).fill([1, 2]), []]],
  ['objects', z.object({ x: z.int() }), ['{"x":1}'], [{ x: 1 }]],
  ['unions', z.union([z.string(), z.int()]), ['7', 'seven'], [7, 'seven']],
  ['text that looks like a number', z.string(), ['007', '1,0'], ['007', '1,0']],
  ['empty cells', z.int().nullable(), ['', '1'], [null, 1]],
  ['defaults', z.int().default(5), [''], [5]],
  ['dates', z.date(), ['2030-01-31 18:00', '2030/2/1 2:00+08:00'], Array(2).fill(new Date('2030-01-31T18:00Z'))],
])('a column reads %s', async (_, type, cells, values) => expect(await columnOf(type, cells)).toEqual(values));

test.each([
  [z.int(), 'eight', 'is not a number.'],
  [z.int(), '1.5', 'is not a whole number.'],
  [z.int(), '1.2E+11', 'has been rounded by a spreadsheet.'],
  [z.int().min(0), '-1', 'does not fit. Too small'],
  [z.number(), '1,234', 'could be 1234 or 1.234.'],
  [z.number(), '9007199254740993', 'has too many digits'],
  [z.string(), '#REF!', "is a spreadsheet's error."],
  [z.boolean(), 'maybe', 'is neither TRUE nor FALSE.'],
  [z.date(), '01/02/2030', 'is not a date with the year first'],
  [z.date(), '2030-02-30', 'is not a date with the year first'],
  [z.array(z.number()), '1,5', 'could be one number or several.'],
])('a cell is refused, and not guessed at: %#', async (type, cell, why) => {
  await expect(columnOf(type, [cell])).rejects.toThrow(`a.csv, row 2, column value: "${cell}" ${why}`);
});

test('a table can settle its decimal mark', async () => {
  expect(await columnOf(z.number(), ['1,234'], { decimal: '.' })).toEqual([1234]);
  expect(await columnOf(z.number(), ['1,234'], { decimal: ',' })).toEqual([1.234]);
});

test.each([
  ['a.csv', 'Title\n\nid,name,maxHp\n1,a,1\n\n1,b,1', 'a.csv, row 6, column id: 1 is also the id of row 4.'],
  ['a.csv', 'id,name,maxHp\n1,,1', 'a.csv, row 2, column name: It is empty.'],
  ['a.csv', 'id,name,maxHp\n1,a,1\n2,long, sharp,1', 'Row 3 has more cells than the header.'],
  ['a.csv', 'id,name,maxHp\n1,"a,1', 'a.csv: Row 2: Quoted field unterminated.'],
  ['a.csv', 'id,name\n1,a', 'a.csv: It has no column "maxHp".'],
  ['a.csv', 'id,name,maxHp,wieght\n1,a,1,2', 'Is "wieght" a misspelling of it?'],
  ['a.csv', 'id,name,maxHp,Max HP\n1,a,1,2', 'It has the column "maxHp" twice.'],
  ['a.csv', '', 'It has no header row'],
  ['a.json', '{"1":{"name":"a","maxHp":1},\n"1":{"name":"b","maxHp":1}}', 'Line 2 repeats the key "1".'],
  ['a.json', '{"1":{"id":2,"name":"a","maxHp":1}}', 'Its row "1" has another value in "id".'],
  ['a.json', '[\n{"id":1,}]', 'on line 2'],
  ['a.json', '[\n{"id":1},\n{"id":2},\n]', "Unexpected token ']' on line 4"],
  ['a.json', '[{"id":1,"name":"a","maxHp":0}]', 'a.json, row 1, column maxHp: 0 does not fit.'],
])('a fault names its place: %s %j', (file, content, message) => expect(read(content, file)).rejects.toThrow(message));

test('a message lists ten faults, and says that there are more', async () => {
  const { message } = await columnOf(z.int(), Array(50).fill('x')).catch((error) => error);
  expect(message.split('\n').slice(9)).toEqual([expect.stringContaining('row 11,'), 'There are more.']);
});

test('a reference must lead to a row, unless it is empty', async () => {
  const Names = defineTable({ file: 'names.csv', key: 'code', schema: z.object({ code: z.string() }) });
  const shape = { one: z.string().optional(), many: z.array(z.string()).default([]) };
  const Uses = tableOf('uses.json', shape, { references: { one: Names, many: Names } });
  const withRows = (rows) => rowsOf({ 'names.csv': 'code\na\nb', 'uses.json': JSON.stringify(rows) }, Uses, Names);
  expect(await withRows([{ id: 1, one: 'a', many: 'a|b' }, { id: 2, one: '' }, { id: 3 }])).toHaveLength(3);
  await expect(withRows([{ id: 1 }, { id: 2, many: ['a', 'c'] }])).rejects.toThrow(
    'uses.json, row 2, column many: names.csv has no row with the id "c".',
  );
});

test('rows cannot be changed by mistake', async () => {
  const [list] = await columnOf(z.array(z.int()), ['1|2']);
  expect(() => list.push(3)).toThrow(TypeError);
});

test.each([
  [{ schema: { id: z.int() } }, 'needs a `schema`'],
  [{ key: 'code' }, 'has no column "code"'],
  [{ references: { id: undefined } }, 'give () => Table'],
  [{ encoding: 'ansi' }, 'unknown encoding "ansi"'],
])('a wrong declaration says what is wrong: %#', (more, message) => {
  expect(() => tableOf('a.csv', {}, more)).toThrow(message);
});
