// @ts-check
// The program of a ReaderProcess. It is JavaScript so that Node can run it from the sources as well as from dist/.
import { ABORT, open } from 'lmdb';

/** About how much text goes in one reply. */
const BATCH_CHARACTERS = 1024 * 1024;
/** So long a value has LMDB search its list of free pages, which no read would touch. */
const TRIAL_BYTES = 1024 * 1024;

class Damage extends Error {}

/** @type {import('./lmdb-file.js').LmdbFile} */
let file;
/** @type {import('lmdb').Transaction} */
let transaction;

/** @param {import('./reader-process.js').Opening} opening */
function openAndCheck({ path, options }) {
  file = open(path, options);
  transaction = file.useReadTransaction();
  let count = 0;
  let previous = Buffer.alloc(0);
  for (const key of file.getKeys({ transaction })) {
    if (key.compare(previous) <= 0 || !file.getBinaryFast(key)) throw new Damage('its index is out of order');
    previous = Buffer.from(key);
    count++;
  }
  // Both are of the same commit, since LMDB renews its view of the file only between turns of the event loop.
  if (count !== Reflect.get(file.getStats(), 'entryCount')) throw new Damage('documents are missing');
  if (options.readOnly) return [];
  file.transactionSync(() => {
    const key = Buffer.from('trial');
    // A put that fails does not throw.
    file.putSync(key, ' '.repeat(TRIAL_BYTES));
    if (file.get(key)?.length !== TRIAL_BYTES) throw new Damage('it cannot take a write');
    return ABORT;
  });
  return [];
}

/** @param {import('./reader-process.js').Keys} keys */
function read(keys) {
  const entries = [];
  let characters = 0;
  for (const entry of file.getRange({ ...keys, transaction })) {
    entries.push({ key: Buffer.from(entry.key), value: entry.value });
    if ((characters += entry.value.length) > BATCH_CHARACTERS) break;
  }
  return entries;
}

process.on('message', (/** @type {import('./reader-process.js').Request} */ request) => {
  /** @type {import('./reader-process.js').Reply} */
  let reply;
  try {
    reply = { entries: 'path' in request ? openAndCheck(request) : read(request) };
  } catch (error) {
    const { message, code } = /** @type {Error & { code?: number }} */ (error);
    // LMDB's own codes are negative, and the system's positive.
    reply = { failure: message, isDamage: error instanceof Damage || Number(code) < 0 || message.includes('MDB_') };
  }
  process.send?.(reply);
});
