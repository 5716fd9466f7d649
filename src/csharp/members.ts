import type { ResolvedField, ResolvedMember } from '../packets/index.js';
import { arrayCode } from './arrays.js';
import { RUNTIME, type FieldCode, sameCode, withErrorPath } from './code.js';
import { enumCode, leafCode } from './leaves.js';
import { mapCode } from './maps.js';
import { optionalCode } from './optionals.js';
import { block, literal, NameScope, spaced, summary } from './text.js';

export const READER = `${RUNTIME}.PacketReader reader`;
export const WRITER = `${RUNTIME}.PacketWriter writer`;
/** This cannot clash with a user's name, since `NameScope` never puts a letter after an underscore. */
const CLONE = 'Clone_Into';

/** The names of members that every generated class and struct has. */
// prettier-ignore
export const INHERITED = [
  'Equals', 'Finalize', 'GetHashCode', 'GetType', 'MemberwiseClone', 'ReferenceEquals', 'ToString', 'ReadFrom', 'WriteTo',
] as const;

/** The fields of one class or struct, and the structs and enums that they need. */
export class ClassMembers {
  readonly fields: string[] = [];
  readonly nestedTypes: string[][] = [];
  /** Each field's name in C#, its label in errors, and its code. */
  readonly codes: readonly { name: string; label: string; code: FieldCode }[];
  readonly #names: NameScope;

  /** A variant's members follow those of its `base`. `depth` counts the containers around a struct. */
  constructor(names: NameScope, members: readonly ResolvedMember[], base?: ClassMembers, depth = 0) {
    this.#names = names;
    // Fields get their names before any nested type does.
    const named = members.map(({ resolved }) => ({
      resolved,
      name: resolved.codec.valueless ? '' : names.add(resolved.field.name, 'Field'),
    }));
    const own = named.map(({ resolved, name }) => {
      const code = this.#codeOf(resolved, name, depth);
      if (code.type) this.fields.push(...summary(resolved.field.doc), `public ${code.type} ${name};`);
      return { name, label: literal(`.${resolved.field.name}`), code };
    });
    this.codes = base ? [...base.codes, ...own] : own;
  }

  /** Statements that read all of a layout. What an inherited field must leave unread depends on the variant. */
  read(owner: string, layout: readonly ResolvedMember[]): string[] {
    return this.codes.flatMap(({ name, label, code }, index) => {
      const bytesAfter = layout[index]?.bytesAfter ?? 0;
      const statements = code.read(`${owner}.${name}`, label);
      return bytesAfter > 0
        ? [`reader.Spare(${bytesAfter});`, ...statements, `reader.Spare(${-bytesAfter});`]
        : statements;
    });
  }

  write(): string[] {
    return this.codes.flatMap(({ name, label, code }) => code.write(`this.${name}`, label));
  }

  /** A type that is generated for the field is named after it, with `role` saying where in the field it is used. */
  #codeOf(resolved: ResolvedField, name: string, depth: number, role?: 'Item' | 'Key' | 'Value'): FieldCode {
    const partCode = (part: ResolvedField, partRole: typeof role) => this.#codeOf(part, name, depth + 1, partRole);
    switch (resolved.is) {
      case 'struct':
        return this.#structCode(resolved.members, name + (role ?? 'Data'), depth);
      case 'array':
        return arrayCode(resolved.length, resolved.item, partCode(resolved.item, 'Item'), depth);
      case 'optional':
        return optionalCode(partCode(resolved.inner, role), depth);
      case 'map':
        return mapCode(resolved, partCode(resolved.key, 'Key'), partCode(resolved.value, 'Value'), depth);
      case 'leaf': {
        const { type } = resolved;
        return type.kind === 'enum' ? this.#enumCode(type.values, name + (role ?? 'Enum')) : leafCode(type, depth);
      }
    }
  }

  #enumCode(values: readonly string[], wanted: string): FieldCode {
    const type = this.#names.add(wanted, 'Enum');
    const names = new NameScope([]);
    this.nestedTypes.push(
      block(
        `public enum ${type}`,
        values.map((value) => `${names.add(value, 'Value')},`),
      ),
    );
    return enumCode(type, values.length);
  }

  /** A C# struct, so that an array of them is one allocation. */
  #structCode(layout: readonly ResolvedMember[], wanted: string, depth: number): FieldCode {
    const type = this.#names.add(wanted, 'Group');
    const members = new ClassMembers(new NameScope([type, ...INHERITED]), layout, undefined, depth);
    const valued = members.codes.filter(({ code }) => code.type);
    const clones = valued.flatMap(({ name, code }) =>
      code.clone ? `value.${name} = ${code.clone(`old.${name}`, `this.${name}`)};` : [],
    );
    const body = spaced([
      members.fields,
      ...members.nestedTypes,
      block(`internal void ReadFrom(${READER})`, members.read('this', layout)),
      block(`internal void WriteTo(${WRITER})`, members.write()),
      clones.length > 0
        ? block(`internal ${type} ${CLONE}(${type} old)`, ['var value = this;', ...clones, 'return value;'])
        : [],
    ]);
    this.nestedTypes.push(block(`public partial struct ${type}`, body));
    const labelled = (label: string, call: string) => (label === '""' ? [call] : withErrorPath(label, [call]));
    return {
      type,
      clone: clones.length > 0 ? (old, from) => `${from}.${CLONE}(${old})` : undefined,
      same: (ours, theirs, isRounded) =>
        valued
          .map(({ name, code }) => sameCode(code, `${ours}.${name}`, `${theirs}.${name}`, isRounded))
          .join(' && ') || 'true',
      read: (target, label) => labelled(label, `${target}.ReadFrom(reader);`),
      write: (origin, label) => labelled(label, `${origin}.WriteTo(writer);`),
    };
  }
}
