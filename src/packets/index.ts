// What the other folders use. Users get the part that src/packets-entry.ts lists.
export { AddressMap } from './address-map.js';
export { BodyReader, BodyWriter } from './body.js';
export { fromHex, toHex, u32At } from './bytes.js';
export { defineCall, type Call, type CallDeclaration } from './calls/define.js';
export * from './calls/frames.js';
export { catalogOf, descriptionsIn, framingsIn, headerLength, type Description } from './catalog.js';
export type { Codec } from './codecs/codec.js';
export { compile } from './codecs/compile.js';
export {
  fixedBytesOf,
  isList,
  isRecord,
  readItems,
  readMember,
  readOrRewind,
  type StructCodec,
} from './codecs/containers.js';
export { decodeGbk, encodeGbk } from './codecs/gbk.js';
export { readEntries } from './codecs/map.js';
export { asMisfit, describeValue, mustBe, packetError, rethrowAt } from './codecs/misfit.js';
export { readPresence } from './codecs/optional.js';
export { Reader, readerOf } from './codecs/reader.js';
export { quantizedToSteps, stepSizeOf, stepsToQuantized, type StepSize } from './codecs/steps.js';
export { stringCodec } from './codecs/text.js';
export { readVarint, readVaruint, writeVarint, writeVaruint } from './codecs/varint.js';
export { borrowWriter, returnWriter, Writer } from './codecs/writer.js';
export { definePacket, type PacketDeclaration } from './define.js';
export * from './description.js';
export * from './entities/decoder.js';
export * from './entities/define.js';
export * from './entities/format.js';
export * from './entities/input.js';
export * from './entities/track.js';
export type { Field, Fields, FieldsIn, FieldsOut } from './field.js';
export { binaryFormatter, type TypedValue } from './formatter/field.js';
export * from './framings/darkrift.js';
export { checkBodyVersion } from './framings/envelope.js';
export { featherFraming, featherHeaderAt, featherSizeAt, isFeatherFrame } from './framings/feather.js';
export { FrameCutter, linesFraming, type Framing } from './framings/framing.js';
export { format, gbk } from './gbk-fields.js';
export { PacketIndex } from './packet-index.js';
export { PacketStream } from './packet-stream.js';
export { isCall, isPacket, requirePacket, type InputOf, type OutputOf, type Packet } from './packet.js';
export { parseCatalog } from './parse-catalog.js';
export { resolveSignature, type ResolvedField, type ResolvedMember } from './resolve.js';
export { t } from './t.js';
