import fc from 'fast-check';
import { expect, test } from 'vitest';
import { binaryFormatter, BodyReader, BodyWriter, darkrift, definePacket } from 'realmgate/packets';
import { compile, hasMono, run } from '../support/mono.js';
import { bytes, hex, packetError } from './bytes.js';

const int = (value) => hex(new Uint8Array(Int32Array.of(value).buffer));
const text = (value) => hex([value.length, ...Buffer.from(value)]);
const stream = (...records) => bytes(`00 01000000 ffffffff 01000000 00000000 ${records.join('')} 0b`);
const objects = (id, count, ...items) => `10${int(id)}${int(count)}${items.join('')}`;
const reference = (id) => `09${int(id)}`;
const string = (id, value) => `06${int(id)}${text(value)}`;
/** An instance of a class whose members are all declared as `object`. */
const instance = (id, name, members) =>
  `04${int(id)}${text(name)}${int(members.length)}${members.map(([key]) => text(key)).join('')}` +
  `${'02'.repeat(members.length)}${members.map(([, record]) => record).join('')}`;
const read = (body, limits) => new BodyReader(body).read(binaryFormatter('any', limits));

test('references may point forward, and a member name is only ever a name', () => {
  const value = read(
    stream(
      instance(1, 'Evil', [
        ['__proto__', reference(2)],
        ['<Hp>k__BackingField', '080207'],
      ]),
      objects(2, 0),
    ),
  );
  expect(Object.entries(value)).toEqual([
    ['__proto__', []],
    ['Hp', 7],
  ]);
  expect(Object.getPrototypeOf(value)).toBe(Object.prototype);
});

const doubling = Array.from({ length: 40 }, (_, n) => objects(n + 1, 2, reference(n + 2), reference(n + 2)));

test.each([
  ['a cycle', stream(objects(1, 1, reference(1))), 'refers to itself'],
  ['deep nesting', stream(objects(1, 1).repeat(20_000), '0a'), 'more than 64 deep'],
  ['a huge run of nulls', stream(objects(1, 2 ** 31 - 1, `0e${int(2 ** 31 - 1)}`)), 'stands for more'],
  ['a run of nulls past its array', stream(objects(1, 2, '0d03')), 'run of nulls'],
  ['references that double', stream(...doubling, objects(41, 0)), 'stands for more'],
  [
    'a long string many times',
    stream(objects(1, 999, reference(2).repeat(999)), `06${int(2)}8020${'61'.repeat(4096)}`),
    'stands for more',
  ],
  ['a huge array of empty rows', stream(`07${int(1)}02${int(2)}${int(2 ** 31 - 1)}${int(0)}0008`), 'stands for more'],
  ['a lying array', stream(`0f${int(1)}${int(2 ** 30)}08`), 'claims a length'],
  ['a missing object', stream(objects(1, 1, reference(9))), 'object 9'],
  ['a method call', stream('15 00000000'), 'kind 21'],
])('%s is refused', (_, body, message) => {
  expect(() => read(body)).toThrow(packetError(message));
});

test('the limits can be changed', () => {
  const body = stream(objects(1, 1, objects(2, 1, string(3, 'deep'))));
  expect(read(body)).toEqual([['deep']]);
  expect(() => read(body, { maxDepth: 1 })).toThrow(packetError('1 deep'));
  expect(() => read(body, { maxSize: 4 })).toThrow(packetError('4 values'));
});

test('a mutated stream gives a value or our own error', () => {
  const body = stream(
    instance(1, 'System.Collections.ArrayList', [
      ['_items', reference(2)],
      ['_size', `0808${int(4)}`],
    ]),
    objects(2, 5, string(3, 'a'), '0d02', `01${int(4)}${int(1)}0a0a`, `07${int(5)}02${int(2)}${int(1)}${int(1)}000207`),
  );
  expect(read(body)).toEqual(['a', null, null, { _items: null, _size: null }]);
  const property = fc.property(
    fc.array(fc.tuple(fc.nat(body.length - 1), fc.oneof(fc.nat(18), fc.nat(255))), { maxLength: 3 }),
    (changes) => {
      const changed = body.slice();
      for (const [at, byte] of changes) changed[at] = byte;
      try {
        read(changed);
      } catch (error) {
        expect(error).toEqual(packetError());
      }
    },
  );
  fc.assert(property, { seed: 44, numRuns: 5000 });
});

test('a declared type is a version-0 body, and a client cannot pass something else off as it', () => {
  const declare = (type) => definePacket({ name: 'Go', tag: 1, subject: 1, fields: { to: binaryFormatter(type) } });
  const Go = declare('Vector2Carrier');
  const frame = Go.encode({ to: { x: 1, y: -2 } });
  expect([darkrift.version(frame), Go.decode(frame)]).toEqual([0, { to: { x: 1, y: -2 } }]);
  expect(() => Go.decode(declare().encode({ to: { type: 'string', value: 'x' } }))).toThrow(
    packetError('Go.to must be { x, y }'),
  );
  expect(() => Go.encode({ to: { x: 1 } })).toThrow(packetError('Go.to.y is missing'));
  expect(() => binaryFormatter('Party')).toThrow(packetError('cannot be written'));
});

test('long runs of nulls and repeated strings survive', () => {
  const value = ['a', ...Array(300).fill(null), 'a', null, 'b'];
  expect(read(new BodyWriter().write(binaryFormatter('string[]'), value).body())).toEqual(value);
});

test('a table becomes an object, unless that would lose an entry', () => {
  const table = (key) =>
    read(
      stream(
        instance(1, 'System.Collections.Hashtable', [
          ['Keys', objects(2, 2, '080202', string(4, key))],
          ['Values', objects(3, 2, '080207', '0a')],
        ]),
      ),
    );
  expect(table('a')).toEqual({ 2: 7, a: null });
  expect(table('2')).toEqual([
    { key: 2, value: 7 },
    { key: '2', value: null },
  ]);
});

test.skipIf(!hasMono)("what .NET's own formatter writes is read as what it holds", async () => {
  const ring = (type) => `Ring(new ${type}(4), (q, n) => q.Enqueue(n), q => q.Dequeue())`;
  const cases = [
    [ring('Queue<int>'), [2, 3, 4]],
    [ring('Queue'), [2, 3, 4]],
    ['new Stack<byte>(new byte[] { 1, 2 })', Uint8Array.of(2, 1)],
    ['new Stack(new[] { 1, 2 })', [2, 1]],
    ['new LinkedList<int>(new[] { 1, 2 })', [1, 2]],
    ['new LinkedList<int>()', []],
    ['new SortedSet<int> { 3, 1 }', [1, 3]],
    ['new SortedDictionary<string, int> { { "b", 2 }, { "a", 1 } }', { a: 1, b: 2 }],
    ['new SortedDictionary<string, int>()', {}],
    ['new SortedList<string, int> { { "a", 1 } }', { a: 1 }],
    ['new SortedList { { "a", 1 } }', { a: 1 }],
    ['new Hashtable { { "a", 1 } }', { a: 1 }],
    ['new List<int> { 1 }.AsReadOnly()', [1]],
    ['new ObservableCollection<int> { 1 }', [1]],
    ['new ReadOnlyDictionary<string, int>(new Prices { { "a", 1 } })', { a: 1 }],
    ['new Guid("f1020304-f506-f708-090a-0b0c0d0e0f10")', 'f1020304-f506-f708-090a-0b0c0d0e0f10'],
    ['new Hero()', { hp: 5, pets: [1], Level: 0, seed: 2, 'Being+seed': 1 }],
    ['new Bag { 1, 2 }', { gold: 3, items: [1, 2] }],
  ];
  const program = await compile(`using System; using System.Collections; using System.Collections.Generic;
    using System.Collections.ObjectModel;
    #pragma warning disable 414
    [Serializable] class Being { protected int hp = 5; protected int[] pets = { 1 }; int seed = 1; public int Level { get; set; } }
    [Serializable] class Hero : Being { int seed = 2; }
    [Serializable] class Bag : List<int> { public int gold = 3; }
    [Serializable] class Prices : Dictionary<string, int> { }
    class Program {
      static T Ring<T>(T queue, Action<T, int> add, Action<T> take) {
        for (var n = 0; n < 5; n++) { add(queue, n); if (n > 2) take(queue); }
        return queue;
      }
      static void Main() {
        foreach (var value in new object[] { ${cases.map(([code]) => code).join()} }) {
          var stream = new System.IO.MemoryStream();
          new System.Runtime.Serialization.Formatters.Binary.BinaryFormatter().Serialize(stream, value);
          Console.WriteLine(Convert.ToBase64String(stream.ToArray()));
        }
      }
    }`);
  const { lines } = run(program);
  for (const [code, value] of cases)
    expect(read(new Uint8Array(Buffer.from(await lines.next(), 'base64'))), code).toEqual(value);
});
