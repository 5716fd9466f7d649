import { Buffer } from 'node:buffer';
import { compile, Form, formOf, leavesOf, mustBe, Op, quantizedToSteps, Reader } from '../packets/index.js';
import {
  smoothFieldsOf,
  stepSizeOf,
  stringCodec,
  typeText,
  Writer,
  writeVarint,
  writeVaruint,
} from '../packets/index.js';
import type { Codec, EntityType, Field, FieldType, SmoothField, StepSize } from '../packets/index.js';

/** Up to this, the difference of two numbers of steps is exact. */
const MAX_STEPS = 2 ** 52 - 1;

/** A value as clients have it: a number of steps, a plain number or boolean, or else its bytes in a frame. */
export type SentValue = unknown;

/** Turns one field's values into bytes. */
export class FieldLayout {
  readonly name: string;
  readonly type: FieldType;
  readonly typeText: string;
  readonly form: number;
  /** 0 or 1 for the fields of the position, and else -1. */
  readonly axis: number;
  /** Its values have parts that can be changed in place. */
  readonly hasParts: boolean;
  /** Some of those parts are bytes or foreign objects, whose changes only a comparison can find. */
  readonly isOpaque: boolean;
  readonly #codec: Codec;
  readonly #write: Codec['write'];
  readonly #stepSize: StepSize | undefined;
  readonly #scratch = new Writer();

  constructor(name: string, field: Field, axis: number) {
    const { type, codec } = field;
    const present = type.kind === 'optional' ? type.of : type;
    this.name = name;
    this.type = type;
    this.typeText = typeText(type);
    this.form = formOf(field);
    this.axis = axis;
    this.isOpaque = leavesOf([field]).some(({ kind }) => kind === 'bytes' || kind === 'object');
    this.hasParts = this.isOpaque || ['array', 'struct', 'map'].includes(present.kind);
    this.#codec = codec;
    this.#write = compile(codec).write;
    this.#stepSize = type.kind === 'quantized' ? stepSizeOf(type.step) : undefined;
  }

  /** Throws a misfit for a value that the field cannot hold. */
  toSent(value: unknown): SentValue {
    if (this.#stepSize) {
      const steps = typeof value === 'number' ? quantizedToSteps(value, this.#stepSize) : NaN;
      return Math.abs(steps) <= MAX_STEPS ? steps : mustBe(`a finite number within ${MAX_STEPS} steps of 0`, value);
    }
    if (this.#codec.scalar?.fits(value)) return value;
    const writer = this.#scratch;
    writer.at = 0;
    try {
      this.#write(writer, value);
    } catch {
      // Only the plain codec says which part is wrong.
      writer.at = 0;
      this.#codec.write(writer, value);
    }
    return writer.bytes.slice(0, writer.at);
  }

  /** With `before`, it writes a change from that. */
  write(writer: Writer, sent: SentValue, before?: SentValue): void {
    if (this.#stepSize) return writeVarint(writer, Number(sent) - Number(before ?? 0));
    if (!(sent instanceof Uint8Array)) return this.#write(writer, sent);
    if (this.form === Form.sized) writeVaruint(writer, sent.length);
    writer.append(sent);
  }

  /** Zero, empty or left out: what a field that a reload has added starts with. */
  emptyValue(): unknown {
    return this.#codec.read(new Reader(new Uint8Array(this.#codec.min)));
  }
}

export const isSameSent = (a: SentValue, b: SentValue): boolean =>
  a instanceof Uint8Array && b instanceof Uint8Array ? Buffer.compare(a, b) === 0 : Object.is(a, b);

/** One version of an entity type's declaration, ready to encode. */
export class EntityLayout {
  readonly name: string;
  readonly number: number;
  /** The private ones come last. */
  readonly fields: FieldLayout[];
  readonly sharedCount: number;
  readonly position: readonly [string, string] | undefined;
  readonly smoothFields: SmoothField[];
  /** Its entities keep their past. */
  readonly rewinds: boolean;
  /** What tells a client of this layout, before its first entity. */
  readonly description: Uint8Array;

  constructor({ name, type, fields, private: hidden, rewind, description }: EntityType) {
    const { position } = description;
    this.smoothFields = smoothFieldsOf(description);
    this.rewinds = rewind;
    this.name = name;
    this.number = type;
    this.position = position;
    this.sharedCount = Object.keys(fields).length;
    this.fields = Object.entries({ ...fields, ...hidden }).map(
      ([key, field]) => new FieldLayout(key, field, position?.indexOf(key) ?? -1),
    );

    const writer = new Writer();
    for (const number of [Op.type, type]) writeVaruint(writer, number);
    stringCodec.write(writer, name);
    for (const count of [this.sharedCount, this.fields.length - this.sharedCount]) writeVaruint(writer, count);
    for (const field of this.fields) {
      stringCodec.write(writer, field.name);
      writeVaruint(writer, field.form);
      stringCodec.write(writer, field.typeText);
    }
    this.description = writer.finish();
  }

  equals(other: EntityLayout): boolean {
    const isSameUse = String(this.position) === String(other.position) && this.rewinds === other.rewinds;
    return isSameUse && isSameSent(this.description, other.description);
  }
}
