import { messageOf } from '../wire/index.js';
import { toHex } from './bytes.js';
import type { Codec } from './codecs/codec.js';
import { structCodec } from './codecs/containers.js';
import { throwPacketError, describeValue } from './codecs/misfit.js';
import { bodyVersionOf, leavesOf, type PacketAddress, type Signature } from './description.js';
import { envelopeOf, FeatherEnvelope } from './framings/envelope.js';
import { layOut, orderedEntries, type Field, type Fields, type FieldsIn, type FieldsOut, type Flat } from './field.js';
import { createFrameCodec, SignatureCodec, type Packet } from './packet.js';

type Variants = Readonly<Record<string, Fields>>;
export type NoFields = Record<string, Field<undefined>>;

/** A DarkRift packet has a `tag` and a `subject`; a Feather packet has a `header` of one or two bytes. */
export type PacketDeclaration<F extends Fields = Fields> = {
  name: string;
  doc?: string;
  /** A packet that only the server sends is never relayed. */
  sentBy?: 'server' | 'client';
  fields?: F;
} & ({ tag: number; subject: number; header?: never } | { header: string | Uint8Array; tag?: never; subject?: never });

type VariantsIn<F extends Fields, V extends Variants> = {
  [K in keyof V]: Flat<{ variant: K } & FieldsIn<F> & FieldsIn<V[K]>>;
}[keyof V];
type VariantsOut<F extends Fields, V extends Variants> = {
  [K in keyof V]: Flat<{ variant: K } & FieldsOut<F> & FieldsOut<V[K]>>;
}[keyof V];
/** A packet with no values may be encoded from nothing. */
export type OrNothing<T> = keyof T extends never ? T | void : T;

const KEYS = ['name', 'doc', 'sentBy', 'fields', 'variants', 'tag', 'subject', 'header'];

/** Declares a packet whose `fields` are followed by one of its `variants`: the first that uses up the whole body. */
export function definePacket<V extends Variants, F extends Fields = NoFields>(
  declaration: PacketDeclaration<F> & { variants: V },
): Packet<VariantsIn<F, V>, VariantsOut<F, V>>;
/** Declares a packet, which gives its types, its codec and its description. */
export function definePacket<F extends Fields = NoFields>(
  declaration: PacketDeclaration<F>,
): Packet<OrNothing<FieldsIn<F>>, FieldsOut<F>>;
export function definePacket(declaration: PacketDeclaration & { variants?: Variants }): Packet {
  const { name, doc, sentBy, fields = {}, variants } = declaration;
  if (typeof name !== 'string' || name === '') throwPacketError('A packet needs a name.');
  try {
    const unknown = Object.keys(declaration).find((key) => !KEYS.includes(key));
    if (unknown !== undefined) throwPacketError(`${describeValue(unknown)} is not one of ${KEYS.join(', ')}.`);
    if (![undefined, 'server', 'client'].includes(sentBy))
      throwPacketError(`sentBy is 'server' or 'client', not ${describeValue(sentBy)}.`);
    const address = addressOf(declaration);
    const bodies = variants ? variantBodies(fields, variants) : [plainBody(fields)];
    const signatures = bodies.map(({ signature }) => signature);
    const description = { name, ...address, ...(doc && { doc }), ...(sentBy && { sentBy }), signatures };
    const envelope = envelopeOf(address, versionOf(address, signatures));
    const layouts = bodies.map(({ layout }) => layout);
    return { name, framing: address.framing, sentBy, description, ...createFrameCodec(name, envelope, layouts) };
  } catch (error) {
    return throwPacketError(`${name}: ${messageOf(error)}`);
  }
}

function addressOf(declared: { tag?: number; subject?: number; header?: string | Uint8Array }): PacketAddress {
  const { tag, subject, header } = declared;
  if (header === undefined && tag !== undefined && subject !== undefined) return { framing: 'darkrift', tag, subject };
  if (header !== undefined && tag === undefined && subject === undefined) {
    return { framing: 'feather', header: toHex(new FeatherEnvelope(header).header) };
  }
  return throwPacketError('A packet has either a tag and a subject (DarkRift) or a header (Feather).');
}

function plainBody(declared: Fields): { signature: Signature; layout: SignatureCodec } {
  const { fields, codec } = layOut(declared);
  return { signature: { fields }, layout: new SignatureCodec(undefined, codec) };
}

function variantBodies(shared: Fields, variants: Variants): { signature: Signature; layout: SignatureCodec }[] {
  if (Object.keys(variants).length === 0) throwPacketError('`variants` needs at least one variant.');
  return orderedEntries(variants).map(([name, own]) => {
    const names = ['variant', ...Object.keys(shared), ...Object.keys(own)];
    const twice = names.find((key, index) => names.indexOf(key) !== index);
    if (twice !== undefined)
      throwPacketError(`The variant ${describeValue(name)} would have two values named ${describeValue(twice)}.`);
    const { fields, codec } = layOut({ ...shared, ...own });
    const label: Codec = { min: 0, size: 'fixed', read: () => name, write() {} };
    const labelled = structCodec([{ name: 'variant', codec: label }, ...codec.members]);
    return { signature: { name, fields }, layout: new SignatureCodec(name, labelled) };
  });
}

function versionOf({ framing }: PacketAddress, signatures: Signature[]): number {
  if (!signatures.some(({ fields }) => leavesOf(fields).some(({ kind }) => kind === 'object'))) return 1;
  const isAlone = (signature: Signature) => signature.fields.length === 1 && bodyVersionOf(signature) === 0;
  if (framing === 'darkrift' && signatures.every(isAlone)) return 0;
  return throwPacketError(
    'A BinaryFormatter field is the whole body of a DarkRift packet, so it must be the only field.',
  );
}
