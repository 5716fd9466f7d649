import { compileRule, RuleError } from 'realmgate/rules';
import { describe, expect, test } from 'vitest';
import { vectors } from '../support/vectors.js';

const { environment, cases } = vectors('rules') ?? {};

const readersOf = (keys) => Object.fromEntries(keys.map((key) => [key, (from) => from[key]]));

function outcomeOf(source) {
  const isopen = (_, name) => Number(name === 'friend' || name === 'arena');
  const sets = Object.entries(environment.sets).map(([name, rows]) => [
    name,
    { rows: () => rows, fields: readersOf(rows.flatMap(Object.keys)), count: (row) => row.$count ?? 1 },
  ]);
  try {
    const value = compileRule(source, {
      values: readersOf(Object.keys(environment.values)),
      sets: Object.fromEntries(sets),
      functions: {
        isopen,
        ismoduleopen: isopen,
        sum: (_, ...terms) => terms.reduce((sum, term) => BigInt.asIntN(64, sum + term), 0n),
        concat: (_, ...parts) => parts.join(''),
      },
    }).evaluate(environment.values);
    return { value: typeof value === 'bigint' ? String(value) : { string: value } };
  } catch (error) {
    if (error instanceof RuleError) return { error: error.kind };
    throw error;
  }
}

describe('the original implementation', () => {
  test.skipIf(!cases)('gives the same value or kind of error in every conformance case', () => {
    expect(cases.length).toBeGreaterThan(300);
    expect(cases.map(({ source }) => ({ source, ...outcomeOf(source) }))).toEqual(
      cases.map(({ source, value, error }) => ({ source, value, error })),
    );
  });
});
