import type { Call } from './calls/define.js';
import type { Codec } from './codecs/codec.js';
import { compile, type CompiledCodec } from './codecs/compile.js';
import { isRecord, mayFitTest, type StructCodec } from './codecs/containers.js';
import { throwPacketError, asMisfit, mustBe, packetError, describeValue, rethrowAt } from './codecs/misfit.js';
import { readerOf, type Reader } from './codecs/reader.js';
import { borrowWriter, returnWriter } from './codecs/writer.js';
import type { FramingName, PacketDescription } from './description.js';
import type { Envelope } from './framings/envelope.js';

/** Makes whole frames of one layout from an `In`, and reads them as an `Out`. */
export interface FrameCodec<In = never, Out = unknown> {
  /** A whole frame, which is the caller's to keep or change. A DarkRift frame is addressed to the server. */
  readonly encode: (value: In) => Uint8Array;
  /** The value of one whole frame, or a `packet` error. The value shares no memory with the frame. */
  readonly decode: (frame: Uint8Array) => Out;
  /** As `decode`, but gives `undefined` for a frame that does not fit. */
  readonly tryDecode: (frame: Uint8Array) => Out | undefined;
}

/** A declared packet, which is encoded from an `In` and decoded to an `Out`. Plain `Packet` is any packet. */
export interface Packet<In = never, Out = unknown> extends FrameCodec<In, Out> {
  readonly name: string;
  readonly framing: FramingName;
  readonly sentBy: 'server' | 'client' | undefined;
  readonly description: PacketDescription;
}

/** What a packet is encoded from. */
export type InputOf<P extends Packet> = Parameters<P['encode']>[0];
/** What a packet is decoded to. */
export type OutputOf<P extends Packet> = ReturnType<P['decode']>;

/** Whether `value` is a packet, from this copy of the library or any other. */
export function isPacket(value: unknown): value is Packet {
  return (
    isRecord(value) &&
    typeof value.encode === 'function' &&
    typeof value.decode === 'function' &&
    isRecord(value.description) &&
    Array.isArray(value.description.signatures)
  );
}

/** Whether `value` is a call, from this copy of the library or any other. */
export const isCall = (value: unknown): value is Call =>
  isRecord(value) && isRecord(value.request) && isRecord(value.description) && Array.isArray(value.description.reply);

/** Catches a name passed in place of a packet, which is easy in a plugin, since those run with no type check. */
export function requirePacket(value: unknown): void {
  if (isCall(value)) throwPacketError(`${value.name} is a call, and no packet. A client makes it with client.call().`);
  if (!isPacket(value)) throwPacketError(`Expected a packet made by definePacket, not ${describeValue(value)}.`);
}

/** One signature of a declared packet. */
export class SignatureCodec {
  readonly name: string | undefined;
  readonly codec: Codec;
  readonly mayFit: ReturnType<typeof mayFitTest>;
  #compiled: CompiledCodec | undefined;

  constructor(name: string | undefined, codec: StructCodec) {
    this.name = name;
    this.codec = codec;
    this.mayFit = mayFitTest(codec);
  }

  /** Made at first use, so that declaring a thousand packets costs little. */
  get compiled(): CompiledCodec {
    return (this.#compiled ??= compile(this.codec));
  }
}

function readBody(reader: Reader, { read }: CompiledCodec): unknown {
  const value = read(reader);
  reader.finish();
  return value;
}

export function createFrameCodec<In, Out>(
  name: string,
  envelope: Envelope,
  layouts: SignatureCodec[],
): FrameCodec<In, Out>;
export function createFrameCodec(name: string, envelope: Envelope, layouts: SignatureCodec[]): FrameCodec<unknown> {
  const variants = new Map<unknown, SignatureCodec>(layouts.map((layout) => [layout.name, layout]));
  const only = variants.get(undefined);

  function variantOf(value: unknown): SignatureCodec {
    if (!isRecord(value)) mustBe('an object', value);
    const names = () => layouts.map((layout) => JSON.stringify(layout.name)).join(', ');
    try {
      return variants.get(value.variant) ?? mustBe(`one of ${names()}`, value.variant);
    } catch (error) {
      return rethrowAt('.variant', error);
    }
  }

  function writeFrame(value: unknown, isCompiled: boolean): Uint8Array {
    const writer = borrowWriter();
    try {
      const layout = only ?? variantOf(value);
      envelope.open(writer);
      (isCompiled ? layout.compiled : layout.codec).write(writer, value);
      envelope.close(writer, writer.at - writer.start);
      return writer.finish();
    } finally {
      returnWriter(writer);
    }
  }

  function encode(value: unknown = {}): Uint8Array {
    try {
      return writeFrame(value, true);
    } catch (error) {
      asMisfit(error);
    }
    try {
      return writeFrame(value, false);
    } catch (error) {
      throw packetError(name, error);
    }
  }

  function readVariants(reader: Reader): unknown {
    const { bytes, at, end } = reader;
    for (const layout of layouts) {
      try {
        if (layout.mayFit(bytes, at, end)) return readBody(reader, layout.compiled);
      } catch (error) {
        asMisfit(error);
        reader.at = at;
        reader.end = end;
      }
    }
    return undefined;
  }

  function tryDecode(frame: Uint8Array): unknown {
    try {
      const reader = readerOf(frame);
      envelope.enter(reader, frame);
      return only ? readBody(reader, only.compiled) : readVariants(reader);
    } catch (error) {
      asMisfit(error);
      return undefined;
    }
  }

  /** Reads a frame that did not fit once more, slowly, and reports the signature that gets furthest. */
  function explain(frame: Uint8Array): never {
    if (!ArrayBuffer.isView(frame))
      throwPacketError(`${name} is decoded from a Uint8Array. Wrap an ArrayBuffer in one.`);
    let furthest = { at: -1, subject: name, error: undefined as unknown };
    for (const layout of layouts) {
      const reader = readerOf(frame);
      try {
        envelope.enter(reader, frame);
        readBody(reader, layout.codec);
      } catch (error) {
        const subject = only || reader.at === 0 ? name : `${name} (${layout.name ?? ''})`;
        if (reader.at > furthest.at) furthest = { at: reader.at, subject, error };
      }
    }
    throw packetError(furthest.subject, furthest.error);
  }

  const decode = (frame: Uint8Array): unknown => tryDecode(frame) ?? explain(frame);
  return { encode, decode, tryDecode };
}
