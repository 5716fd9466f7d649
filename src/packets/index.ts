export { fromHex, toHex } from './bytes.js';
export { catalogOf } from './catalog.js';
export { decodeGbk, encodeGbk } from './codecs/gbk.js';
export * from './darkrift.js';
export { definePacket, type PacketDeclaration } from './define.js';
export * from './description.js';
export { featherFraming } from './feather.js';
export type { Field, FieldLength, Fields, FieldsIn, FieldsOut } from './field.js';
export * from './framing.js';
export * from './gbk-fields.js';
export type * from './inspection.js';
export { PacketIndex } from './packet-index.js';
export { isPacket, type InputOf, type OutputOf, type Packet } from './packet.js';
export { t } from './t.js';
export * from './template.js';
// Landing next, with these signatures:
//   inspectFrame(catalog: Catalog, frame: Uint8Array, framing?: FramingName): Inspection
//   parseCatalog(data: unknown): Catalog
