import {
  type FieldDescription,
  type Reader,
  readEntries,
  readItems,
  readMember,
  readOrRewind,
  readPresence,
  type ResolvedField,
  type ResolvedMember,
  rethrowAt,
} from '../packets/index.js';
import type { InspectedField } from './inspection.js';

/** Builds a field tree with the codecs that `decode` uses, and keeps what it has when one of them fails. */
export class TreeReader {
  readonly #reader: Reader;
  #params: (number | string)[] | undefined;

  constructor(reader: Reader) {
    this.#reader = reader;
  }

  members(members: ResolvedMember[], into: InspectedField[]): void {
    for (const { resolved, bytesAfter } of members) {
      try {
        readMember(this.#reader, bytesAfter, () => this.#field(resolved, resolved.field.name, into));
      } catch (error) {
        rethrowAt(`.${resolved.field.name}`, error);
      }
    }
  }

  #field(resolved: ResolvedField, name: string, into: InspectedField[]): void {
    const reader = this.#reader;
    if (resolved.is === 'leaf') return void into.push(this.#leaf(resolved, name));
    if (resolved.is === 'optional') return this.#optional(resolved, name, into);
    const children: InspectedField[] = [];
    const node = { name, field: resolved.field, start: reader.at, end: reader.at, children };
    into.push(node);
    try {
      if (resolved.is === 'struct') this.members(resolved.members, children);
      else if (resolved.is === 'map') this.#entries(resolved, children);
      else readItems(reader, resolved.codec.items, (index) => this.#field(resolved.item, String(index), children));
    } finally {
      node.end = reader.at;
    }
  }

  /** An optional that is there is the node of its value, which also covers the byte that says so. */
  #optional({ field, inner }: ResolvedField & { is: 'optional' }, name: string, into: InspectedField[]): void {
    const start = this.#reader.at;
    if (!readPresence(this.#reader)) return void into.push({ name, field, start, end: start + 1, value: null });
    const found: InspectedField[] = [];
    try {
      this.#field(inner, name, found);
    } finally {
      into.push(...found.map((node) => ({ ...node, field, start })));
    }
  }

  /** Each entry is shown as a struct of its key and its value. */
  #entries({ codec, key, value }: ResolvedField & { is: 'map' }, into: InspectedField[]): void {
    const reader = this.#reader;
    const field: FieldDescription = { name: 'entry', type: { kind: 'struct', fields: [key.field, value.field] } };
    let children: InspectedField[] = [];
    const readKey = (index: number) => {
      children = [];
      into.push({ name: String(index), field, start: reader.at, end: reader.at, children });
      this.#field(key, 'key', children);
      return children[0]?.value;
    };
    try {
      readEntries(reader, codec.entries, readKey, () => this.#field(value, 'value', children));
    } finally {
      // A repeated key is read, but the reader then goes back to its start.
      if ((children[0]?.end ?? 0) > reader.at) into.pop();
      for (const entry of into) entry.end = entry.children?.at(-1)?.end ?? entry.start;
    }
  }

  #leaf({ field, codec }: ResolvedField & { is: 'leaf' }, name: string): InspectedField {
    const reader = this.#reader;
    const start = reader.at;
    const value = readOrRewind(reader, codec);
    const end = reader.at;
    if (value === undefined) return { name, field, start, end };
    if (field.type.kind === 'template') return { name, field, start, end, value, params: (this.#params = []) };
    if (field.type.kind === 'param' && (typeof value === 'number' || typeof value === 'string')) {
      this.#params?.push(value);
    }
    return { name, field, start, end, value };
  }
}
