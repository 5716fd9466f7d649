import type { Codec } from './codecs/codec.js';
import { gbkCodec, paramCodec } from './codecs/gbk.js';
import { throwPacketError } from './codecs/misfit.js';
import { u16, u32, u8 } from './codecs/numbers.js';
import { paddingCodec } from './codecs/raw.js';
import { IncrementalWriter } from './incremental-writer.js';
import { FeatherEnvelope } from './framings/envelope.js';
import type { Field } from './field.js';

/** Something that writes its own fields. */
export type PacketFragment = ((stream: PacketStream) => unknown) | { toFragment(stream: PacketStream): unknown };

const plainText = gbkCodec('rest');
const textParam = paramCodec({ kind: 'param', holds: 'text' });
const numberParam = paramCodec({ kind: 'param', holds: 'number' });

/** Feather's fluent builder. A value that does not fit is a `packet` error, and writes nothing. */
export class PacketStream {
  readonly #output = new IncrementalWriter();
  #open: { envelope: FeatherEnvelope; start: number; hasFormat: boolean } | undefined;

  /** Starts a packet with a header of one or two bytes, closing any that is open. The spelling is Feather's. */
  setDelimeter(header: ArrayLike<number> | string): this {
    const envelope = new FeatherEnvelope(header);
    this.nextPacket();
    this.#open = { envelope, start: this.#output.size, hasFormat: false };
    this.#output.write('The header', (writer) => envelope.open(writer));
    return this;
  }

  writeByte(value: number): this {
    return this.#write('The value of writeByte', u8, value);
  }

  writeWord(value: number): this {
    return this.#write('The value of writeWord', u16, value);
  }

  writeDWord(value: number): this {
    return this.#write('The value of writeDWord', u32, value);
  }

  writeSubCate(value: number): this {
    return this.#write('The value of writeSubCate', u8, value);
  }

  writePadding(bytes: number): this {
    return this.#write('The padding', paddingCodec(bytes), undefined);
  }

  /** Writes a template id. From here to the end of the packet, text is a parameter. */
  writeFormat(id: number): this {
    this.#write('The value of writeFormat', u32, id);
    if (this.#open) this.#open.hasFormat = true;
    return this;
  }

  writeParam(value: number): this {
    if (!this.#open?.hasFormat) throwPacketError('writeParam needs a writeFormat before it in the same packet.');
    return this.#write('The value of writeParam', numberParam, value);
  }

  /** Writes plain GBK, or a text parameter once this packet has had `writeFormat`. */
  writeString(text: string): this {
    return this.#write('The value of writeString', this.#open?.hasFormat ? textParam : plainText, text);
  }

  /** Writes a value of any field type, such as `t.i16`. */
  write<In>(field: Field<In, unknown>, value: NoInfer<In>): this {
    return this.#write('The value of write', field.codec, value);
  }

  writeFragment(part: PacketFragment): this {
    if (typeof part === 'function') part(this);
    else part.toFragment(this);
    return this;
  }

  /** Closes the open packet, if there is one. */
  nextPacket(): this {
    if (!this.#open) return this;
    const { envelope, start } = this.#open;
    this.#output.write('The packet', (writer) => envelope.close(writer, this.#output.size - start));
    this.#open = undefined;
    return this;
  }

  /** Closes the open packet and gives all frames so far. */
  pack(): Uint8Array {
    return this.nextPacket().#output.finish();
  }

  #write(subject: string, codec: Codec, value: unknown): this {
    if (!this.#open) throwPacketError('No packet is open: call setDelimeter first.');
    this.#output.write(subject, codec.write, value);
    return this;
  }
}
