// The soak is only as good as its checks, so each is shown to fail.
import { expect, test } from 'vitest';
import { Ledger } from './ledger.ts';
import { judgeMemory } from './memory.ts';

const bag = (...latest) => ({ coins: BigInt(-latest.length), total: latest.length, latest });

/** It has sent the items 1 to 5, and holds a receipt for 1 and 2. */
function ledger() {
  const made = new Ledger();
  while (made.nextItem() < 5);
  made.acknowledgeBag(bag(1, 2));
  return made;
}

test('purchases that were not acknowledged may be there or not', () => {
  for (const sound of [bag(1, 2), bag(1, 2, 5), bag(1, 2, 3, 4, 5)])
    expect(() => ledger().checkBag(sound)).not.toThrow();
});

test.each([
  ['Lost', bag()],
  ['Lost', bag(1, 3)],
  ['Lost', bag(2, 3)],
  ['Duplicated', bag(1, 2, 3, 3)],
  ['Half of a purchase', { ...bag(1, 2), coins: -3n }],
])('a wrong bag is caught: %s', (message, wrong) => {
  expect(() => ledger().checkBag(wrong)).toThrow(message);
});

test('a gift that is missing or doubled is caught', () => {
  const giver = ledger();
  giver.acknowledgeGift(2);
  expect(() => giver.checkGifts([2, 1])).not.toThrow();
  expect(() => giver.checkGifts([1])).toThrow('Lost');
  expect(() => giver.checkGifts([2, 2])).toThrow('Duplicated');
});

test('a leak is told from warming up, and a short life is not judged', () => {
  const life = (seconds, bytesAt) =>
    Array.from({ length: seconds / 10 }, (_, n) => ({ age: n * 10, bytes: bytesAt(n * 10) }));
  expect(judgeMemory(life(700, (age) => age * 10_000)).isFlat).toBe(false);
  expect(judgeMemory(life(700, (age) => Math.min(age, 100) * 100_000)).isFlat).toBe(true);
  expect(judgeMemory(life(200, (age) => age * 10_000))).toBeUndefined();
});
