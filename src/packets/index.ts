export { fromHex, toHex } from './bytes.js';
export { catalogOf } from './catalog.js';
export * from './darkrift.js';
export type * from './description.js';
export { featherFraming } from './feather.js';
export * from './framing.js';
export type * from './inspection.js';
// Landing next, with these signatures:
//   inspectFrame(catalog: Catalog, frame: Uint8Array, framing?: FramingName): Inspection
//   parseCatalog(data: unknown): Catalog
//   renderTemplate(template: string, params: (number | string)[], lookup?: (sigil: '|' | '^' | '@', id: number) =>
//     string | undefined): { text: string; plain: string; spans: { text: string; color?: string }[] }
