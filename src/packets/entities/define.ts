import { hasOwn, messageOf } from '../../wire/index.js';
import { isRecord } from '../codecs/containers.js';
import { describeValue, throwPacketError } from '../codecs/misfit.js';
import type { FieldDescription, FieldType } from '../description.js';
import { checkedField, orderedEntries, type Field, type Fields, type FieldsIn, type FieldsOut } from '../field.js';
import type { Flat } from '../field.js';

/** Fields with no value are in no object of values, so this stands for none. */
type NoFields = Record<string, Field<undefined>>;

/** What `defineEntity` takes. */
export interface EntityDeclaration<Shared extends Fields = Fields, Private extends Fields = Fields> {
  name: string;
  /** Its number on the wire, from 0 to 65,535. No two of a game's entity types may share one. */
  type: number;
  doc?: string;
  /** Everyone who sees the entity gets these. */
  fields: Shared;
  /** Only its owner gets these. */
  private?: Private;
  /** The two fields by which distances are measured. Left out: `x` and `y`. */
  position?: readonly [NoInfer<keyof Shared & string>, NoInfer<keyof Shared & string>];
  /** It has no position, and every view sees it. */
  global?: boolean;
  /** The server keeps its last moments, so that a handler can ask where a player saw it. */
  rewind?: boolean;
}

/** An entity type as plain data. One with no `position` is global. */
export interface EntityDescription {
  name: string;
  type: number;
  doc?: string;
  fields: FieldDescription[];
  private: FieldDescription[];
  position?: [string, string];
}

/** A declared kind of entity. Plain `EntityType` is any kind. */
export interface EntityType<Shared extends Fields = Fields, Private extends Fields = Fields> {
  readonly name: string;
  readonly type: number;
  readonly fields: Shared;
  readonly private: Private;
  readonly rewind: boolean;
  readonly description: EntityDescription;
}

/** The values with which an entity is spawned. */
export type SpawnValues<T extends EntityType> = Flat<FieldsIn<T['fields']> & FieldsIn<T['private']>>;

/** An entity on the server. Assign to its fields, and clients follow. */
export type Entity<T extends EntityType = EntityType<NoFields, NoFields>> = Flat<
  { readonly id: number } & FieldsOut<T['fields']> & FieldsOut<T['private']>
>;

/** A client's copy of an entity. It has the private fields only while this client owns it. */
export type EntityCopy<T extends EntityType = EntityType<NoFields, NoFields>> = Readonly<
  Flat<{ id: number } & FieldsOut<T['fields']> & Partial<FieldsOut<T['private']>>>
>;

const KEYS = ['name', 'type', 'doc', 'fields', 'private', 'position', 'global', 'rewind'];
const MAX_TYPE = 0xffff;
const RESERVED_NAMES = ['id', '__proto__'];

/** Declares a kind of entity, for the server and its clients. */
export function defineEntity<Shared extends Fields, Private extends Fields = NoFields>(
  declaration: EntityDeclaration<Shared, Private>,
): EntityType<Shared, Private>;
export function defineEntity(declaration: EntityDeclaration): EntityType {
  const { name, type, doc, fields, private: hidden = {} } = declaration;
  if (typeof name !== 'string' || name === '') throwPacketError('An entity needs a name.');
  try {
    const unknown = Object.keys(declaration).find((key) => !KEYS.includes(key));
    if (unknown !== undefined) throwPacketError(`${describeValue(unknown)} is not one of ${KEYS.join(', ')}.`);
    if (typeof type !== 'number' || (type & MAX_TYPE) !== type)
      throwPacketError(`\`type\` is a whole number from 0 to ${MAX_TYPE}, not ${describeValue(type)}.`);
    const described = { fields: describe(fields, 'fields'), private: describe(hidden, 'private') };
    const twice = Object.keys(hidden).find((key) => hasOwn(fields, key));
    if (twice !== undefined) throwPacketError(`${describeValue(twice)} is in both \`fields\` and \`private\`.`);
    const position = positionOf(declaration);
    const description = { name, type, ...(doc && { doc }), ...described, ...(position && { position }) };
    return { name, type, fields, private: hidden, rewind: Boolean(declaration.rewind), description };
  } catch (error) {
    return throwPacketError(`${name}: ${messageOf(error)}`);
  }
}

function describe(fields: Fields, key: string): FieldDescription[] {
  if (!isRecord(fields)) throwPacketError(`\`${key}\` is an object of field types, not ${describeValue(fields)}.`);
  return orderedEntries(fields).map(([name, declared]) => {
    const { type, notes, codec } = checkedField(declared, `The field ${describeValue(name)}`);
    if (RESERVED_NAMES.includes(name)) throwPacketError(`Every entity has its own \`${name}\`, so no field can.`);
    if (codec.valueless)
      throwPacketError(`The field ${describeValue(name)} has no value, so an entity has no use for it.`);
    return { name, type, ...notes };
  });
}

/** Whether a field's values are JavaScript numbers. */
export const isNumeric = (type: FieldType): boolean =>
  type.kind === 'int' ? type.bytes <= 6 : ['varuint', 'varint', 'quantized', 'float', 'angle'].includes(type.kind);

function positionOf({ fields, position, global }: EntityDeclaration): [string, string] | undefined {
  if (global && position) throwPacketError('It has either a `position` or `global: true`, and not both.');
  if (global) return undefined;
  const names: unknown = position ?? ['x', 'y'];
  const [first, second, ...more] = Array.isArray(names) ? names.map(String) : [];
  if (first === undefined || second === undefined || first === second || more.length > 0)
    throwPacketError("`position` names two fields, as in ['x', 'z'].");
  for (const name of [first, second]) {
    const field = hasOwn(fields, name) ? fields[name] : undefined;
    if (!field || !isNumeric(field.type))
      throwPacketError(
        `Its position needs a number named ${describeValue(name)} in \`fields\`. Add one, name others in \`position\`, or set \`global: true\`.`,
      );
  }
  return [first, second];
}

/** Whether `value` is an entity type, from this copy of the library or any other. */
export const isEntityType = (value: unknown): value is EntityType =>
  isRecord(value) && isRecord(value.fields) && isRecord(value.description) && Array.isArray(value.description.private);

/** Plugins run with no type check. */
export function requireEntityType(value: unknown): void {
  if (!isEntityType(value)) throwPacketError(`Expected a type made by defineEntity, not ${describeValue(value)}.`);
}
