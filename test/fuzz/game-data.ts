import assert from 'node:assert/strict';
import { z } from '../../src/index.ts';
import { rowsOf, tableOf } from '../game-data/support.ts';
import { textMutator } from './mutate.ts';

const FILES = {
  'a.csv':
    'Title\r\nID;Name;Weight;Parts;From;Rare;Place\r\n1;"a ""b""";1.200,5;1|2;2030-01-31;yes;"{""x"":1}"\r\n2;小白',
  'a.json': '[{"id":1,"name":"a","weight":"15%","parts":[2],"place":{"x":1}},{"id":2,"name":"b","rare":true}]',
};
const optional = { weight: z.number(), from: z.date(), rare: z.boolean(), place: z.object({ x: z.int() }) };
const columns = { name: z.string(), parts: z.array(z.int()).default([]), ...z.object(optional).partial().shape };

/** The reader turns every error into a line of its message, so a bug would show only there. */
const BUG = /is not (?:a function|iterable|defined)|Cannot (?:read|convert)|Invalid (?:time|array)|call stack/;

export const gameDataTargets = {
  'game-data'() {
    const mutators = Object.entries(FILES).map(([file, text]) => [file, textMutator([text])]);
    return {
      make(random) {
        const [file, mutate] = random.pick(mutators);
        return [file, mutate(random)];
      },
      run([file, text]) {
        const table = tableOf(file, columns, { references: { parts: () => table } });
        return rowsOf({ [file]: text }, table).catch((error) => {
          assert.doesNotMatch(error.message, BUG);
          throw error;
        });
      },
    };
  },
};
