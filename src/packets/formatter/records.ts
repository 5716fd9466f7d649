// Reads the records of a BinaryFormatter stream into a graph. Class names are only ever text here.
import { checkedCount } from '../codecs/length.js';
import { misfit } from '../codecs/misfit.js';
import { i32, u8 } from '../codecs/numbers.js';
import type { Reader } from '../codecs/reader.js';
import { stringCodec } from '../codecs/text.js';
import type { PlainValue } from '../description.js';
import { PRIMITIVES, RECORD, type Primitive } from './primitives.js';

export type GraphNode =
  | { is: 'value'; value: PlainValue }
  | { is: 'reference'; id: number }
  | { is: 'array'; lengths: number[]; items: GraphNode[] }
  | { is: 'object'; className: string; members: [name: string, value: GraphNode][] };

/** A primitive lies in the stream bare. Anything else is a record. */
type BareType = Primitive | undefined;
interface ClassLayout {
  className: string;
  members: { name: string; slot: BareType }[];
}

/** What a stream may still grow to. Null runs and shared references let a few bytes stand for a great many values. */
export class ExpansionLimit {
  readonly #maxDepth: number;
  readonly #maxSize: number;
  #spent = 0;

  constructor(maxDepth: number, maxSize: number) {
    this.#maxDepth = maxDepth;
    this.#maxSize = maxSize;
  }

  spend(size: number, depth: number): void {
    if (depth > this.#maxDepth) misfit(`nests more than ${this.#maxDepth} deep, or refers to itself`);
    if ((this.#spent += size) > this.#maxSize) misfit(`stands for more than ${this.#maxSize} values and characters`);
  }
}

const NULL: GraphNode = { is: 'value', value: null };
const BY_CODE = new Map<number, Primitive>(Object.values(PRIMITIVES).map((primitive) => [primitive.code, primitive]));
const MAX_RANK = 32;
/** How a member's or an item's type is given (MS-NRBF 2.1.2.2). The others need no more bytes. */
const TYPE = { primitive: 0, systemClass: 3, class: 4, primitiveArray: 7 };
const FIRST_SHAPE_WITH_BOUNDS = 3;

export class RecordReader {
  readonly objects = new Map<number, GraphNode>();
  readonly #classes = new Map<number, ClassLayout>();
  readonly #reader: Reader;
  readonly #budget: ExpansionLimit;

  constructor(reader: Reader, expansion: ExpansionLimit) {
    this.#reader = reader;
    this.#budget = expansion;
  }

  /** Reads the whole stream and gives its root. */
  read(): GraphNode {
    if (this.#byte() !== RECORD.header) misfit('is not a BinaryFormatter stream');
    const id = this.#int();
    this.#reader.take(12);
    for (let kind = this.#kind(); kind !== RECORD.end; kind = this.#kind()) this.#record(kind, 0);
    return { is: 'reference', id };
  }

  #byte(): number {
    return u8.read(this.#reader);
  }

  #int(): number {
    return i32.read(this.#reader);
  }

  #text(): string {
    return stringCodec.read(this.#reader);
  }

  /** The next record's kind. Libraries only name assemblies, and are skipped. */
  #kind(): number {
    let kind = this.#byte();
    for (; kind === RECORD.library; kind = this.#byte()) {
      this.#int();
      this.#text();
    }
    return kind;
  }

  #primitive(): Primitive {
    const code = this.#byte();
    return BY_CODE.get(code) ?? misfit(`has the unknown primitive type ${code}`);
  }

  #bare({ codec }: Primitive): GraphNode {
    return { is: 'value', value: codec.read(this.#reader) };
  }

  #record(kind: number, depth: number): GraphNode {
    this.#budget.spend(1, depth);
    if (kind === RECORD.null) return NULL;
    if (kind === RECORD.primitive) return this.#bare(this.#primitive());
    const id = this.#int();
    if (kind === RECORD.reference) return { is: 'reference', id };
    const node = this.#identified(kind, id, depth);
    this.objects.set(id, node);
    return node;
  }

  #identified(kind: number, id: number, depth: number): GraphNode {
    switch (kind) {
      case RECORD.string:
        return { is: 'value', value: this.#text() };
      case RECORD.systemClass:
      case RECORD.class: {
        const layout = this.#classLayout();
        if (kind === RECORD.class) this.#int();
        this.#classes.set(id, layout);
        return this.#object(layout, depth);
      }
      case RECORD.classWithId:
        return this.#object(this.#classes.get(this.#int()) ?? misfit('uses a class before describing it'), depth);
      case RECORD.primitiveArray:
        return this.#array([this.#int()], this.#primitive(), depth);
      case RECORD.objectArray:
      case RECORD.stringArray:
        return this.#array([this.#int()], undefined, depth);
      case RECORD.array: {
        const shape = this.#byte();
        const rank = this.#int();
        if (rank < 1 || rank > MAX_RANK) misfit(`has an array of ${rank} dimensions`);
        const lengths = Array.from({ length: rank }, () => this.#int());
        if (shape >= FIRST_SHAPE_WITH_BOUNDS) this.#reader.take(rank * 4);
        return this.#array(lengths, this.#slot(this.#byte()), depth);
      }
      default:
        return misfit(`has a record of kind ${kind} where data is due`);
    }
  }

  #slot(type: number): BareType {
    if (type === TYPE.primitive) return this.#primitive();
    if (type === TYPE.primitiveArray) this.#primitive();
    if (type === TYPE.systemClass || type === TYPE.class) this.#text();
    if (type === TYPE.class) this.#int();
    return undefined;
  }

  #classLayout(): ClassLayout {
    const className = this.#text();
    const names = Array.from({ length: checkedCount(this.#reader, this.#int(), 2) }, () => this.#text());
    const typed = names.map((name) => ({ name, type: this.#byte() }));
    return { className, members: typed.map(({ name, type }) => ({ name, slot: this.#slot(type) })) };
  }

  #object({ className, members }: ClassLayout, depth: number): GraphNode {
    const read = (slot: BareType) => (slot ? this.#bare(slot) : this.#record(this.#kind(), depth + 1));
    return { is: 'object', className, members: members.map(({ name, slot }) => [name, read(slot)]) };
  }

  #array(lengths: number[], slot: BareType, depth: number): GraphNode {
    if (lengths.some((length) => length < 0)) misfit('has an array of negative length');
    const count = lengths.reduce((product, length) => product * length);
    if (slot) checkedCount(this.#reader, count, slot.codec.min);
    this.#budget.spend(count, depth);
    if (slot === PRIMITIVES.byte && lengths.length === 1) {
      return { is: 'value', value: this.#reader.window(count).slice() };
    }
    const items: GraphNode[] = [];
    while (items.length < count) {
      if (slot) items.push(this.#bare(slot));
      else this.#addRecords(items, count, depth + 1);
    }
    return { is: 'array', lengths, items };
  }

  /** Adds the next record, which may be a run of nulls. */
  #addRecords(items: GraphNode[], count: number, depth: number): void {
    const kind = this.#kind();
    if (kind !== RECORD.fewNulls && kind !== RECORD.manyNulls) {
      items.push(this.#record(kind, depth));
      return;
    }
    const run = kind === RECORD.fewNulls ? this.#byte() : this.#int();
    if (run < 1 || run > count - items.length) misfit('has a run of nulls that does not fit its array');
    for (let index = 0; index < run; index++) items.push(NULL);
  }
}
