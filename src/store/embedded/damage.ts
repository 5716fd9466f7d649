// LMDB trusts its file, and ends the process at a page that is missing or malformed. So the pages are checked first.
import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { LMDB_OPTIONS } from './lmdb-file.js';

const PAGE_BYTES = LMDB_OPTIONS.pageSize;

// Offsets in LMDB's structures. The first two pages are meta pages, and the later commit's names the two trees.
const META = { magic: 24, trees: [48, 96], commit: 152 };
const TREE = { depth: 6, root: 40 };
const PAGE = { number: 0, kind: 18, indexBytes: 20, body: 24 };
const NODE = { child: 0, flags: 4, keyBytes: 6, key: 8 };
/** What follows the key of a node whose value has a run of pages to itself. */
const RUN = { first: 0, pages: 16 };

const MAGIC = 0xbeefc0de;
const KIND = { branch: 1, leaf: 2, run: 4 };
const HAS_RUN = 1;

const CUT_SHORT = 'it is cut short';

class Damage extends Error {}

const spoilt = (page: number) => new Damage(`the page at byte ${page * PAGE_BYTES} is unreadable`);
const numberAt = (bytes: Buffer, offset: number) => bytes.readUIntLE(offset, 6);

/** What is wrong with the structure of a file, if anything. It does not look inside the values. */
export function damageIn(path: string): string | undefined {
  const file = openSync(path, 'r');
  let meta: Buffer | undefined;
  try {
    meta = latestMeta(file);
    const pages = new Pages(file);
    for (const tree of META.trees)
      pages.checkTree(numberAt(meta, tree + TREE.root), meta.readUInt16LE(tree + TREE.depth));
  } catch (error) {
    if (!(error instanceof Damage)) throw error;
    // A running server reuses pages under an export's feet. It has checked the file at its own start.
    if (!meta || meta.equals(latestMeta(file))) return error.message;
  } finally {
    closeSync(file);
  }
}

function latestMeta(file: number): Buffer {
  const head = Buffer.alloc(2 * PAGE_BYTES);
  if (readSync(file, head, { position: 0 }) < head.length) throw new Damage(CUT_SHORT);
  const [first, second] = [head.subarray(0, PAGE_BYTES), head.subarray(PAGE_BYTES)];
  if ([first, second].some((page) => page.readUInt32LE(META.magic) !== MAGIC))
    throw new Damage('its header is unreadable');
  return numberAt(first, META.commit) > numberAt(second, META.commit) ? first : second;
}

class Pages {
  readonly #file: number;
  /** A sound file may end before its last pages, if those are free. */
  readonly #count: number;
  readonly #page = Buffer.alloc(PAGE_BYTES);

  constructor(file: number) {
    this.#file = file;
    this.#count = Math.floor(fstatSync(file).size / PAGE_BYTES);
  }

  /** Goes level by level, each in the order of the file, so that the disk reads ahead. */
  checkTree(root: number, depth: number): void {
    let level = depth ? [root] : [];
    for (let height = depth; level.length; height--) {
      const below = level.flatMap((number) => this.#check(number, height));
      level = [...new Set(below)].sort((a, b) => a - b);
    }
  }

  /** Gives the pages that this one points to. A leaf has the height 1, and a run 0. */
  #check(number: number, height: number): number[] {
    const page = this.#page;
    if (number >= this.#count) throw new Damage(CUT_SHORT);
    readSync(this.#file, page, 0, height ? PAGE_BYTES : PAGE.body, number * PAGE_BYTES);
    const kind = height > 1 ? KIND.branch : height ? KIND.leaf : KIND.run;
    if (numberAt(page, PAGE.number) !== number || !(page.readUInt16LE(PAGE.kind) & kind)) throw spoilt(number);
    if (!height) return [];
    try {
      return this.#pointers(number, height > 1);
    } catch (error) {
      throw error instanceof RangeError ? spoilt(number) : error;
    }
  }

  #pointers(number: number, isBranch: boolean): number[] {
    const page = this.#page;
    const pointers: number[] = [];
    const indexBytes = page.readUInt16LE(PAGE.indexBytes);
    for (let index = 0; index < indexBytes; index += 2) {
      const node = PAGE.body + page.readUInt16LE(PAGE.body + index);
      const keyBytes = page.readUInt16LE(node + NODE.keyBytes);
      // Only a branch's first node goes without a key.
      if (node < PAGE.body + indexBytes || (!keyBytes && (index || !isBranch))) throw spoilt(number);
      if (isBranch) pointers.push(numberAt(page, node + NODE.child));
      else if (page.readUInt16LE(node + NODE.flags) & HAS_RUN) {
        const run = node + NODE.key + keyBytes;
        const first = numberAt(page, run + RUN.first);
        if (first + numberAt(page, run + RUN.pages) > this.#count) throw new Damage(CUT_SHORT);
        pointers.push(first);
      }
    }
    return pointers;
  }
}
