import { expect, test } from 'vitest';
import { suggest } from '../../src/wire/suggest.ts';

test.each([
  ['kcik', ' Did you mean "kick"?'],
  ['BAM', ' Did you mean "ban"?'],
  ['chanels', ' Did you mean "channels"?'],
  ['say', ''],
  ['port', ''],
])('only a near miss gets a suggestion (%s)', (typed, hint) => {
  expect(suggest(typed, ['ban', 'channels', 'kick', 'root'])).toBe(hint);
});
