import { messageOf } from '../../wire/index.js';
import { isRecord } from '../codecs/containers.js';
import { describeValue, throwPacketError } from '../codecs/misfit.js';
import { definePacket } from '../define.js';
import type { Fields, FieldsIn, FieldsOut } from '../field.js';
import type { Packet } from '../packet.js';
import { t } from '../t.js';
import { isEntityType, type Entity, type EntityType } from './define.js';

/** What `defineInput` takes. */
export interface InputDeclaration<T extends EntityType = EntityType, F extends Fields = Fields> {
  name: string;
  doc?: string;
  tag: number;
  subject: number;
  /** The type of entity that it steers. */
  entity: T;
  /** What the player presses. */
  fields: F;
  /** Steps a second, from 1 to 240. It is 60 by default, and moves most evenly as a multiple of `tick_rate`. */
  rate?: number;
  /** Moves the entity by one step. Both sides run it, so it must depend on nothing that differs between them. */
  step: (entity: NoInfer<Entity<T>>, input: NoInfer<FieldsOut<F>>, seconds: number) => void;
}

/** What an input's packet holds: some steps in a row with the same value. */
export interface InputSteps<Value> {
  /** The id of the entity. */
  entity: number;
  /** The client's number for the last of these steps. */
  last: number;
  count: number;
  /** After a rest, the server waits this many milliseconds before the first step, so that later ones come in time. */
  wait: number;
  value: Value;
}

/** A declared input, which travels as a packet. Plain `Input` is any input. */
export interface Input<In = never, Out = unknown> extends Packet<InputSteps<In>, InputSteps<Out>> {
  readonly entity: EntityType;
  readonly stepMs: number;
  /** Runs the declaration's `step`. */
  step(entity: object, value: Out): void;
}

const KEYS = ['name', 'doc', 'tag', 'subject', 'entity', 'fields', 'rate', 'step'];

/** Declares what a player presses, and the one function by which that moves their entity on both sides. */
export function defineInput<T extends EntityType, F extends Fields>(
  declaration: InputDeclaration<T, F>,
): Input<FieldsIn<F>, FieldsOut<F>>;
export function defineInput(declaration: InputDeclaration): Input {
  const { name, doc, tag, subject, entity, fields, rate = 60, step } = declaration;
  if (typeof name !== 'string' || name === '') throwPacketError('An input needs a name.');
  try {
    const unknown = Object.keys(declaration).find((key) => !KEYS.includes(key));
    if (unknown !== undefined) throwPacketError(`${describeValue(unknown)} is not one of ${KEYS.join(', ')}.`);
    if (!isEntityType(entity)) throwPacketError('`entity` is a type made by defineEntity.');
    if (!isRecord(fields)) throwPacketError('`fields` is an object of field types.');
    if (!Number.isInteger(rate) || rate < 1 || rate > 240) throwPacketError('`rate` is a whole number from 1 to 240.');
    if (typeof step !== 'function') throwPacketError('`step` is a function of the entity, the input and the seconds.');
  } catch (error) {
    throwPacketError(`${name}: ${messageOf(error)}`);
  }
  const steps = { entity: t.varuint, last: t.varuint, count: t.u8, wait: t.u8, value: t.struct(fields) };
  const packet = definePacket({ name, doc, tag, subject, sentBy: 'client', fields: steps });
  return {
    ...packet,
    description: { ...packet.description, steers: { entity: entity.name, rate } },
    entity,
    stepMs: 1000 / rate,
    step: (moved, value) => void Reflect.apply(step, undefined, [moved, value, 1 / rate]),
  };
}

/** Plugins run with no type check. */
export function requireInput(value: unknown): void {
  if (!isRecord(value) || typeof value.step !== 'function' || !isEntityType(value.entity))
    throwPacketError(`Expected an input made by defineInput, not ${describeValue(value)}.`);
}
