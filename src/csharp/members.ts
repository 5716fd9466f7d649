import type { ResolvedField, ResolvedMember } from '../packets/index.js';
import { arrayCode, withErrorPath } from './arrays.js';
import { RUNTIME, type FieldCode } from './code.js';
import { leafCode } from './leaves.js';
import { block, literal, NameScope, spaced, summary } from './text.js';

export const READER = `${RUNTIME}.PacketReader reader`;
export const WRITER = `${RUNTIME}.PacketWriter writer`;

/** The names of members that every generated class and struct has. */
// prettier-ignore
export const INHERITED = [
  'Equals', 'Finalize', 'GetHashCode', 'GetType', 'MemberwiseClone', 'ReferenceEquals', 'ToString', 'ReadFrom', 'WriteTo',
] as const;

/** The fields of one class or struct, and the structs that they need. */
export class ClassMembers {
  readonly fields: string[] = [];
  readonly structs: string[][] = [];
  readonly #names: NameScope;
  readonly #codes: { name: string; label: string; code: FieldCode }[];

  /** A variant's members follow those of its `base`. */
  constructor(names: NameScope, members: readonly ResolvedMember[], base?: ClassMembers) {
    this.#names = names;
    // Fields get their names before any struct does.
    const named = members.map(({ resolved }) => ({
      resolved,
      name: resolved.codec.valueless ? '' : names.add(resolved.field.name, 'Field'),
    }));
    const own = named.map(({ resolved, name }) => {
      const code = this.#codeOf(resolved, name, 0);
      if (code.type) this.fields.push(...summary(resolved.field.doc), `public ${code.type} ${name};`);
      return { name, label: literal(`.${resolved.field.name}`), code };
    });
    this.#codes = base ? [...base.#codes, ...own] : own;
  }

  /** Statements that read all of a layout. What an inherited field must leave unread depends on the variant. */
  read(owner: string, layout: readonly ResolvedMember[]): string[] {
    return this.#codes.flatMap(({ name, label, code }, index) => {
      const bytesAfter = layout[index]?.bytesAfter ?? 0;
      const statements = code.read(`${owner}.${name}`, label);
      return bytesAfter > 0
        ? [`reader.Spare(${bytesAfter});`, ...statements, `reader.Spare(${-bytesAfter});`]
        : statements;
    });
  }

  write(): string[] {
    return this.#codes.flatMap(({ name, label, code }) => code.write(`this.${name}`, label));
  }

  #codeOf(resolved: ResolvedField, name: string, depth: number): FieldCode {
    const { type } = resolved.field;
    if (resolved.is === 'struct') return this.#structCode(resolved.members, name + (depth > 0 ? 'Item' : 'Data'));
    if (resolved.is === 'array' && type.kind === 'array')
      return arrayCode(type.length, resolved.item, this.#codeOf(resolved.item, name, depth + 1), depth);
    if (type.kind === 'struct' || type.kind === 'array')
      throw new TypeError('A resolved field differs from its description.');
    return leafCode(type);
  }

  /** A C# struct, so that an array of them is one allocation. */
  #structCode(layout: readonly ResolvedMember[], wanted: string): FieldCode {
    const type = this.#names.add(wanted, 'Group');
    const members = new ClassMembers(new NameScope([type, ...INHERITED]), layout);
    const body = spaced([
      members.fields,
      ...members.structs,
      block(`internal void ReadFrom(${READER})`, members.read('this', layout)),
      block(`internal void WriteTo(${WRITER})`, members.write()),
    ]);
    this.structs.push(block(`public partial struct ${type}`, body));
    const labelled = (label: string, call: string) => (label === '""' ? [call] : withErrorPath(label, [call]));
    return {
      type,
      read: (target, label) => labelled(label, `${target}.ReadFrom(reader);`),
      write: (origin, label) => labelled(label, `${origin}.WriteTo(writer);`),
    };
  }
}
