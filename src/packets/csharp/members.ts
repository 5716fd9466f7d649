import type { Plan } from '../plan.js';
import { arrayCode, within } from './arrays.js';
import { RUNTIME, type Code } from './code.js';
import { leafCode } from './leaves.js';
import { block, literal, Names, spaced, summary } from './text.js';

export type Member = { plan: Plan; reserve: number };

export const READER = `${RUNTIME}.PacketReader reader`;
export const WRITER = `${RUNTIME}.PacketWriter writer`;

/** What every class and struct has already. */
// prettier-ignore
export const INHERITED = [
  'Equals', 'Finalize', 'GetHashCode', 'GetType', 'MemberwiseClone', 'ReferenceEquals', 'ToString', 'ReadFrom', 'WriteTo',
] as const;

/** The fields of one class or struct, and the structs that they need. */
export class Members {
  readonly fields: string[] = [];
  readonly structs: string[][] = [];
  readonly #names: Names;
  readonly #codes: { name: string; label: string; code: Code }[];

  /** A variant's members follow those of its `base`. */
  constructor(names: Names, members: readonly Member[], base?: Members) {
    this.#names = names;
    // Fields get their names before any struct does.
    const named = members.map(({ plan }) => ({
      plan,
      name: plan.codec.blank ? '' : names.add(plan.field.name, 'Field'),
    }));
    const own = named.map(({ plan, name }) => {
      const code = this.#codeOf(plan, name, 0);
      if (code.type) this.fields.push(...summary(plan.field.doc), `public ${code.type} ${name};`);
      return { name, label: literal(`.${plan.field.name}`), code };
    });
    this.#codes = base ? [...base.#codes, ...own] : own;
  }

  /** Statements that read all of a layout. What an inherited field must leave unread depends on the variant. */
  read(owner: string, layout: readonly Member[]): string[] {
    return this.#codes.flatMap(({ name, label, code }, index) => {
      const reserve = layout[index]?.reserve ?? 0;
      const statements = code.read(`${owner}.${name}`, label);
      return reserve > 0 ? [`reader.Spare(${reserve});`, ...statements, `reader.Spare(${-reserve});`] : statements;
    });
  }

  write(): string[] {
    return this.#codes.flatMap(({ name, label, code }) => code.write(`this.${name}`, label));
  }

  #codeOf(plan: Plan, name: string, depth: number): Code {
    const { type } = plan.field;
    if (plan.is === 'struct') return this.#structCode(plan.members, name + (depth > 0 ? 'Item' : 'Data'));
    if (plan.is === 'array' && type.kind === 'array')
      return arrayCode(type.length, plan.item, this.#codeOf(plan.item, name, depth + 1), depth);
    if (type.kind === 'struct' || type.kind === 'array') throw new TypeError('A plan differs from its field.');
    return leafCode(type);
  }

  /** A C# struct, so that an array of them is one allocation. */
  #structCode(layout: readonly Member[], wanted: string): Code {
    const type = this.#names.add(wanted, 'Group');
    const members = new Members(new Names([type, ...INHERITED]), layout);
    const body = spaced([
      members.fields,
      ...members.structs,
      block(`internal void ReadFrom(${READER})`, members.read('this', layout)),
      block(`internal void WriteTo(${WRITER})`, members.write()),
    ]);
    this.structs.push(block(`public partial struct ${type}`, body));
    const labelled = (label: string, call: string) => (label === '""' ? [call] : within(label, [call]));
    return {
      type,
      read: (target, label) => labelled(label, `${target}.ReadFrom(reader);`),
      write: (origin, label) => labelled(label, `${origin}.WriteTo(writer);`),
    };
  }
}
