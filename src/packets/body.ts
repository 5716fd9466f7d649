import { packetError } from './codecs/misfit.js';
import { Reader } from './codecs/reader.js';
import { darkriftFrame, type DarkriftHeader } from './framings/darkrift.js';
import { IncrementalWriter } from './incremental-writer.js';
import type { Field } from './field.js';

/** Reads a body that has no declaration, one value at a time, as DarkRiftReader does. */
export class BodyReader {
  readonly #reader: Reader;

  constructor(body: Uint8Array) {
    this.#reader = new Reader(body);
  }

  /** How many bytes are still unread. */
  get remaining(): number {
    return this.#reader.end - this.#reader.at;
  }

  /** The next value. One that does not fit is a `packet` error, and is not consumed. */
  read<Out>(field: Field<unknown, Out>): Out {
    const { at, end } = this.#reader;
    try {
      return field.codec.read(this.#reader);
    } catch (error) {
      this.#reader.at = at;
      this.#reader.end = end;
      throw packetError(`The value at byte ${at}`, error);
    }
  }
}

/** Writes a body that has no declaration, one value at a time, as DarkRiftWriter does. */
export class BodyWriter {
  readonly #output = new IncrementalWriter();
  #version = 1;

  /** Adds a value. One that does not fit is a `packet` error, and adds nothing. */
  write<In>(field: Field<In, unknown>, value: NoInfer<In>): this {
    this.#output.write('The value', field.codec.write, value);
    if (field.type.kind === 'object') this.#version = 0;
    return this;
  }

  /** The body alone. */
  body(): Uint8Array {
    return this.#output.finish();
  }

  /** A whole DarkRift frame, whose version follows from what was written. */
  frame(header: DarkriftHeader): Uint8Array {
    return darkriftFrame({ version: this.#version, ...header }, this.body());
  }
}
