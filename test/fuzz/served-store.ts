// Lines at both ends of the store that workers use.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { duplexPair } from 'node:stream';
import { MemoryStore, ServedStore, serveStore, VALUES_TABLE as table } from '../../src/store/index.ts';
import { mutateBytes, mutateJson, split } from './mutate.ts';

const CALLS = [
  ['get', [table, 'a']],
  ['list', [table]],
  ['range', [table, { prefix: 'a', after: 'a', limit: 2 }]],
  ['patch', [table, 'a', { n: 2 }, { n: 1 }]],
  ['commit', [{ table, expect: 'absent', doc: { id: 'a', n: 1 } }]],
  [
    'commit',
    [
      { table, doc: { id: 'b', bag: [1] } },
      { table, expect: { n: 2 }, id: 'a', remove: true },
    ],
  ],
  ['watch', [table]],
  ['unwatch', []],
];
const WORDS = ['table', 'expect', 'doc', 'id', 'remove', 'absent', 'prefix', 'after', 'limit', table];
const lineOf = (number, [word, args]) => Buffer.from(`${number} ${word} ${JSON.stringify(args)}\n`);

function connect(store) {
  const [near, far] = duplexPair();
  serveStore(
    store,
    far.on('close', () => near.destroy()),
  );
  return near.on('close', () => far.destroy());
}

const ANSWERS = [
  '1 done {"id":"a","n":1}',
  '2 done [{"id":"a"},{"id":"b"}]',
  '3 done true',
  '3 failed {"code":"invalid","message":"No."}',
  '4 change {"type":"put","doc":{"id":"a"}}',
  '4 change {"type":"ready"}',
  '0 state {"shared":false,"problem":"Slow."}',
].map((line) => Buffer.from(`${line}\n`));

export const storeParsers = {
  /** The other end is the same program, so its documents are trusted. But no line may crash a worker or hang a call. */
  'store-answers': () => ({
    make: (random) => {
      const lines = random.list(8, () => (random.chance(0.6) ? random.pick(ANSWERS) : mutateBytes(random, ANSWERS)));
      return split(random, Buffer.concat(lines));
    },
    async run(chunks) {
      const [near, far] = duplexPair();
      far.resume().write('0 state {"shared":false}\n');
      const store = await ServedStore.open(near);
      const calls = Promise.allSettled([store.get(table, 'a'), store.list(table), store.commit(CALLS[4][1])]);
      await new Promise(setImmediate);
      store.watch(table, () => {});
      for (const chunk of chunks) far.write(chunk);
      far.end();
      const outcomes = await calls;
      await store.close();
      return outcomes.some(({ status }) => status === 'fulfilled');
    },
  }),
};

export const storeServers = {
  async 'served-store'() {
    const store = new MemoryStore();
    const bystander = await ServedStore.open(connect(store));
    return {
      make(random) {
        const lines = random.list(6, () => {
          const [word, args] = random.pick(CALLS);
          if (random.chance(0.2)) return mutateBytes(random, [lineOf(1, [word, args])]);
          return lineOf(1, [word, random.chance(0.3) ? args : mutateJson(random, args, WORDS)]);
        });
        return split(random, Buffer.concat(lines));
      },
      async run(chunks) {
        const stream = connect(store);
        let heard = '';
        const closed = once(stream, 'close');
        stream.on('data', (chunk) => (heard += chunk).includes('\n999 done ') && stream.destroy());
        for (const chunk of chunks) stream.write(chunk);
        if (Buffer.concat(chunks).at(-1) !== 10) stream.write('\n');
        // A commit is answered after those before it. A line that cannot be read ends the stream sooner.
        stream.write(lineOf(999, CALLS[4]));
        await closed;
        assert.doesNotMatch(heard, / failed \{"code":"(?!invalid")/, 'A bad call is refused as invalid.');
        for (const doc of await bystander.list(table)) assert.deepEqual(await bystander.get(table, doc.id), doc);
        return heard.includes('\n1 done ');
      },
      stop: () => bystander.close(),
    };
  },
};
