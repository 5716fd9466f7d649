import type { Duplex } from 'node:stream';
import { z } from 'zod';
import { messageOf, RealmgateError } from '../../wire/index.js';
import type { Doc, Fields, Store } from '../store.js';
import { readLines, writeLine } from './lines.js';

/** Room for the largest commit, with its ids and expectations. */
const REQUEST_BYTES = 64 * 1024 * 1024;
const STATE_MS = 250;

// The store itself checks what is inside a document.
const isObject = (value: unknown) => typeof value === 'object' && value !== null && !Array.isArray(value);
const table = z.string();
const id = z.string();
const expected = z.custom<Record<string, null | boolean | number | string>>(isObject);
const expect = z.union([z.literal('absent'), expected]).optional();
const write = z.union([
  z.object({ table, expect, doc: z.custom<Doc>(isObject) }),
  z.object({ table, expect, id, remove: z.literal(true) }),
]);
const range = z.object({ prefix: id.optional(), after: id.optional(), limit: z.number().optional() });
const tableAlone = z.tuple([table]);

const method =
  <Args>(schema: z.ZodType<Args>, run: (store: Store, args: Args) => Promise<unknown>) =>
  (store: Store, given: unknown) =>
    run(store, argumentsOf(schema, given));

function argumentsOf<Args>(schema: z.ZodType<Args>, given: unknown): Args {
  const { data, error } = schema.safeParse(given);
  if (error) throw new RealmgateError('invalid', `The store cannot take this call. ${z.prettifyError(error)}`);
  return data;
}

/** A put or a removal comes as a commit of one write. */
const METHODS = new Map([
  ['get', method(z.tuple([table, id]), (store, args) => store.get(...args))],
  ['list', method(tableAlone, (store, args) => store.list(...args))],
  ['range', method(z.tuple([table, range]), (store, args) => store.range(...args))],
  ['patch', method(z.tuple([table, id, z.custom<Fields>(isObject), expected]), (store, args) => store.patch(...args))],
  ['commit', method(z.array(write), (store, writes) => store.commit(writes))],
]);

/** Lets the process at the other end of a stream use a store, as a `ServedStore`, until the stream closes. */
export function serveStore(store: Store, stream: Duplex): void {
  const watches = new Map<number, () => void>();
  const send = (number: number, word: string, value: unknown) =>
    writeLine(stream, number, word, JSON.stringify(value ?? null));

  function run(number: number, word: string, args: unknown): unknown {
    const call = METHODS.get(word);
    if (call) return call(store, args);
    watches.get(number)?.();
    watches.delete(number);
    if (word === 'unwatch') return;
    if (word !== 'watch') throw new RealmgateError('invalid', `The store has no call "${word}".`);
    const [name] = argumentsOf(tableAlone, args);
    const stop = store.watch(name, (change) => send(number, 'change', change));
    watches.set(number, stop);
  }

  // Nothing waits before the store is called, so writes keep their order.
  async function answer(number: number, word: string, json: string): Promise<void> {
    try {
      send(number, 'done', await run(number, word, parse(json)));
    } catch (error) {
      // What a write did before an unknown failure is unknown too.
      const code = error instanceof RealmgateError ? error.code : 'unavailable';
      send(number, 'failed', { code, message: messageOf(error) });
    }
  }

  let told: string | undefined;
  const tellState = () => send(0, 'state', { shared: store.shared, problem: (told = store.problem) });
  const timer = setInterval(() => store.problem !== told && tellState(), STATE_MS).unref();
  tellState();
  readLines(stream, REQUEST_BYTES, (number, word, json) => void answer(number, word, json));
  stream.on('error', () => undefined);
  stream.on('close', () => {
    clearInterval(timer);
    for (const stop of watches.values()) stop();
  });
}

function parse(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    throw new RealmgateError('invalid', "The store cannot take this call: its arguments aren't JSON.");
  }
}
