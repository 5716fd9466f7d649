import {
  AddressMap,
  asMisfit,
  bodyVersionOf,
  callFrame,
  callKeyOf,
  type Catalog,
  checkBodyVersion,
  darkrift,
  DARKRIFT_HEADER_BYTES,
  Distribution,
  featherHeaderAt,
  type FramingName,
  framingsIn,
  headerLength,
  isCallFrame,
  isDarkriftFrame,
  isFeatherFrame,
  type PacketDescription,
  packetsOfCall,
  readerOf,
  resolveSignature,
  SERVER_TAG,
  ServerSubject,
  type Signature,
  toHex,
} from '../packets/index.js';
import type { Side } from './captures/conversation.js';
import type { InspectedField, Inspection } from './inspection.js';
import { TreeReader } from './tree-reader.js';

interface Candidate {
  packet: PacketDescription;
  signature: Signature;
  /** Made when a frame first needs it. */
  resolved?: ReturnType<typeof resolveSignature>;
}

interface CandidateIndex {
  candidates: AddressMap<Candidate>;
  /** The requests and answers of each call, by its key. */
  calls: Map<number, Candidate[]>;
  framings: Set<FramingName>;
}

/** Every catalog has it, since it is Realmgate's own. */
const RECEIPT: PacketDescription = {
  name: 'Receipt',
  doc: "How many of the session's bytes the client has.",
  framing: 'darkrift',
  tag: SERVER_TAG,
  subject: ServerSubject.receipt,
  sentBy: 'client',
  signatures: [{ fields: [{ name: 'received', type: { kind: 'int', bytes: 6, signed: false } }] }],
};

const indexes = new WeakMap<Catalog, CandidateIndex>();

const candidatesOf = (packet: PacketDescription): Candidate[] =>
  packet.signatures.map((signature) => ({ packet, signature }));

function candidateIndexOf(catalog: Catalog): CandidateIndex {
  let index = indexes.get(catalog);
  if (index) return index;
  index = { candidates: new AddressMap<Candidate>(), calls: new Map(), framings: framingsIn(catalog) };
  for (const packet of [...catalog.packets, RECEIPT]) {
    index.candidates.set(packet, index.candidates.get(packet).concat(candidatesOf(packet)));
  }
  for (const call of catalog.calls ?? []) {
    index.calls.set(callKeyOf(call), Object.values(packetsOfCall(call)).flatMap(candidatesOf));
  }
  indexes.set(catalog, index);
  return index;
}

const isOfCall = (framing: FramingName, frame: Uint8Array): boolean =>
  framing === 'darkrift' && isCallFrame(frame) && callFrame.hasHeader(frame);

function findCandidates(index: CandidateIndex, framing: FramingName, frame: Uint8Array): readonly Candidate[] {
  const ofCall = isOfCall(framing, frame) ? index.calls.get(callFrame.key(frame)) : undefined;
  const isFrames = ({ packet }: Candidate) => 'subject' in packet && packet.subject === darkrift.subject(frame);
  return ofCall?.filter(isFrames) ?? index.candidates.find(framing, frame);
}

function bodyOf(frame: Uint8Array, packet: PacketDescription): Inspection['body'] {
  return packet.framing === 'feather'
    ? { start: featherHeaderAt(frame) + packet.header.length / 2, end: frame.length - 1 }
    : { start: DARKRIFT_HEADER_BYTES, end: frame.length };
}

const resolvedOf = (candidate: Candidate) => (candidate.resolved ??= resolveSignature(candidate.signature));

function inspectAs(frame: Uint8Array, candidate: Candidate, body: Inspection['body']): Inspection {
  const { packet, signature } = candidate;
  const { framing } = packet;
  const fields: InspectedField[] = [];
  const reader = readerOf(frame);
  reader.at = body.start;
  reader.end = body.end;
  try {
    if (framing === 'darkrift') checkBodyVersion(reader, bodyVersionOf(signature));
    new TreeReader(reader).members(resolvedOf(candidate).members, fields);
    reader.finish();
    return { status: 'matched', framing, packet, signature, body, fields };
  } catch (error) {
    const { path, reason } = asMisfit(error);
    const problem = { at: reader.at, message: `${packet.name}${path} ${reason}.` };
    return { status: 'partial', framing, packet, signature, body, fields, problem };
  }
}

/** Whose packet a frame holds. Only a server replies, and what it relays has a client's id for its sender. */
function authorOf(framing: FramingName, frame: Uint8Array, from: Side | undefined): Side | undefined {
  if (framing !== 'darkrift' || from === 'client') return from;
  if (darkrift.distribution(frame) === Distribution.reply) return 'server';
  return from && darkrift.sender(frame) !== 0 && darkrift.tag(frame) !== SERVER_TAG ? 'client' : from;
}

/** Lower is tried first: longer headers, and among equals the author's packets before either side's. */
const rank = ({ packet }: Candidate): number => (packet.sentBy ? 0 : 1) - 2 * headerLength(packet);

function sentBy(author: Side | undefined, found: readonly Candidate[]): readonly Candidate[] {
  if (!author) return found;
  return found.filter(({ packet }) => (packet.sentBy ?? author) === author).sort((a, b) => rank(a) - rank(b));
}

function unknown(framing: FramingName, start: number, end: number, message: string): Inspection {
  return { status: 'unknown', framing, body: { start, end }, fields: [], problem: { at: start, message } };
}

function unknownAddress(framing: FramingName, frame: Uint8Array): Inspection {
  if (isOfCall(framing, frame)) {
    const { tag, subject } = callFrame.address(frame);
    return unknown(framing, DARKRIFT_HEADER_BYTES, frame.length, `No call has tag ${tag} and subject ${subject}.`);
  }
  if (framing === 'darkrift') {
    const message = `No packet has tag ${darkrift.tag(frame)} and subject ${darkrift.subject(frame)}.`;
    return unknown(framing, DARKRIFT_HEADER_BYTES, frame.length, message);
  }
  const at = featherHeaderAt(frame);
  const end = frame.length - 1;
  const hex = toHex(frame.subarray(at, Math.min(at + 2, end)));
  return unknown(framing, at, end, `No packet has the header ${hex}${hex.length > 2 ? ` or ${hex.slice(0, 2)}` : ''}.`);
}

/**
 * What a catalog makes of one whole frame: longest header first, and the first signature that uses up the body.
 * It never throws for a bad frame. The catalog is indexed at first use and must not change afterwards.
 * Left out, `framing` is the catalog's, or in a mixed catalog the one that the frame's size fits.
 * With `from`, the side that sent the frame, the other side's packets are left out, unless the server relayed it.
 */
export function inspectFrame(catalog: Catalog, frame: Uint8Array, framing?: FramingName, from?: Side): Inspection {
  const index = candidateIndexOf(catalog);
  const isDarkrift = index.framings.size === 1 ? index.framings.has('darkrift') : isDarkriftFrame(frame);
  framing ??= isDarkrift ? 'darkrift' : 'feather';
  if (!(framing === 'darkrift' ? isDarkriftFrame(frame) : isFeatherFrame(frame))) {
    return unknown(framing, 0, frame.length, `These ${frame.length} bytes are not one whole ${framing} frame.`);
  }
  const found = findCandidates(index, framing, frame);
  const author = authorOf(framing, frame, from);
  const candidates = sentBy(author, found);
  for (const candidate of candidates) {
    const body = bodyOf(frame, candidate.packet);
    if (!resolvedOf(candidate).mayFit(frame, body.start, body.end)) continue;
    const inspection = inspectAs(frame, candidate, body);
    if (inspection.status === 'matched') return inspection;
  }
  let furthest: Inspection | undefined;
  for (const candidate of candidates) {
    const inspection = inspectAs(frame, candidate, bodyOf(frame, candidate.packet));
    if ((inspection.problem?.at ?? 0) > (furthest?.problem?.at ?? -1)) furthest = inspection;
  }
  if (furthest) return furthest;
  const inspection = unknownAddress(framing, frame);
  const other = found[0]?.packet;
  if (!other) return inspection;
  const message = `This frame is the ${author}'s, and only the ${other.sentBy} sends ${other.name}, which has its address.`;
  return { ...inspection, problem: { at: inspection.body.start, message } };
}
