import { BlockList } from 'node:net';
import { expect, test } from 'vitest';
import { formatRange, parseRange, RangeTree } from '../../src/net/index.ts';

test.each([
  ['203.0.113.7', '203.0.113.7'],
  ['203.0.113.7/32', '203.0.113.7'],
  ['203.0.113.77/26', '203.0.113.64/26'],
  ['::ffff:203.0.113.7', '203.0.113.7'],
  ['::ffff:cb00:7107/120', '203.0.113.0/24'],
  ['2001:DB8:0:1:2:3:4:5', '2001:db8:0:1::/64'],
  ['2001:db8::5/128', '2001:db8::5/128'],
  ['fe80::1%eth0', 'fe80::/64'],
])('%s is the range %s', (text, range) => {
  expect(formatRange(parseRange(text))).toBe(range);
});

test.each(['', 'ann', '10.1', '010.0.0.1', '10.0.0.0/', '10.0.0.0/33', '10.0.0.0/8/8', '::/129', '::ffff:1.2.3.4/8'])(
  '"%s" is no range',
  (text) => {
    expect(parseRange(text)).toBeUndefined();
  },
);

test("a tree finds the ranges that Node's BlockList does", () => {
  const parts = [0, 1, 127, 128, 255];
  const addresses = {
    ipv4: parts.flatMap((a) => parts.map((b) => `${a}.0.${b}.${a}`)),
    ipv6: parts.flatMap((a) => parts.map((b) => `2${a}:0:0:${b}::${a}`)),
  };
  const tree = new RangeTree();
  const lists = { ipv4: new Map(), ipv6: new Map() };
  for (const [family, lengths] of Object.entries({ ipv4: [0, 1, 8, 17, 24, 31, 32], ipv6: [0, 9, 57, 64, 127, 128] })) {
    for (const [address, bits] of addresses[family].flatMap((one) => lengths.map((length) => [one, length]))) {
      const [range, list] = [parseRange(`${address}/${bits}`), new BlockList()];
      list.addSubnet(address, bits, family);
      lists[family].set(formatRange(range), list);
      tree.add(range, formatRange(range));
    }
  }
  for (const family of ['ipv4', 'ipv6']) {
    for (const address of addresses[family]) {
      const expected = [...lists[family]].filter(([, list]) => list.check(address, family)).map(([name]) => name);
      expect(tree.around(address).sort()).toEqual(expected.sort());
    }
  }
});
