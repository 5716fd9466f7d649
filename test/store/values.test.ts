import { expect, test, vi } from 'vitest';
import { MemoryStore, Values, valuesPlugin, VALUES_TABLE } from '../../src/store/index.js';
import { manual } from '../support/manual.js';
import { scratch } from '../support/scratch.js';
import { started } from './support.js';

async function valuesOf(...names) {
  const store = new MemoryStore();
  const values = [];
  const plugins = names.map((name) => ({
    name,
    modules: [({ use }) => ({ init: () => void values.push(use(Values)) })],
  }));
  await started({ store, data: scratch() }, valuesPlugin, ...plugins);
  return { store, values };
}

test('entries reads only the keys that it gives', async () => {
  const { store, values } = await valuesOf('mail', 'mail2');
  await Promise.all(values.flatMap((own, plugin) => ['a/1', 'a/2', 'a"', 'b'].map((key) => own.set(key, plugin))));
  const reads = vi.spyOn(store, 'read');
  expect(await values[0].entries('a/')).toEqual([
    ['a/1', 0],
    ['a/2', 0],
  ]);
  expect(reads).toHaveBeenCalledTimes(2);
  expect(await values[1].entries('a"')).toEqual([['a"', 1]]);
  expect(await values[0].entries()).toHaveLength(4);
});

test('pages of entries hold every key once, whatever its characters', async () => {
  const [values] = (await valuesOf('guilds')).values;
  const keys = ['', 'Red', 'Red Wolves', 'Red!', 'Red"', 'Red\n', 'Red\\', 'Reds', '龙', '🐉', '\ud83d', '\uffff'];
  await Promise.all(keys.map((key) => values.set(key, 1)));
  const paged = [];
  for (let page; (page = await values.entries('', { after: paged.at(-1), limit: 5 })).length;) {
    expect(page.length).toBeLessThanOrEqual(5);
    paged.push(...page.map(([key]) => key));
  }
  expect(paged.toSorted()).toEqual(keys.toSorted());
  expect((await values.entries()).map(([key]) => key)).toEqual(keys.toSorted());
});

test("the storage page's commit and range run", async () => {
  const page = manual('reference/store');
  const code = Array.from(page.matchAll(/^### (?:Commits|Ranges)\n\n```js\n(.*?)```/gms), ([, block]) => block).join(
    '',
  );
  const store = new MemoryStore();
  await store.put(VALUES_TABLE, [{ doc: { id: 'offer/7', price: 10 } }]);
  const run = new (async () => {}).constructor('store', `${code} return [isDone, first, second];`);
  expect(await run(store)).toEqual([true, [{ id: 'sold/7', buyer: 'ann' }], []]);
});
