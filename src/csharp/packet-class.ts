import {
  bodyVersionOf,
  fixedBytesOf,
  type PacketDescription,
  type ResolvedMember,
  resolveSignature,
  type StructCodec,
} from '../packets/index.js';
import { RUNTIME } from './code.js';
import { INHERITED, ClassMembers, READER, WRITER } from './members.js';
import { block, literal, NameScope, spaced, summary } from './text.js';

/** What a packet's class has besides its fields. A class cannot have a member's name, so no packet gets one either. */
export const PACKET_MEMBERS = ['Packet', 'Declaration', 'Encode', 'Write'] as const;

/** The C# form of the server's `mayFitTest`. */
function mayFitCode({ min, size, members }: StructCodec): string {
  const comparisons = fixedBytesOf(members).map(({ offset, byte }) => ` && reader.Peek(${offset}) == ${byte}`);
  return `reader => reader.Left ${size === 'fixed' ? '==' : '>='} ${min}${comparisons.join('')}`;
}

export const addressCode = (packet: PacketDescription): string =>
  packet.framing === 'feather'
    ? `${RUNTIME}.PacketAddress.Feather(${literal(packet.header)})`
    : `${RUNTIME}.PacketAddress.DarkRift(${packet.tag}, ${packet.subject})`;

function declarationOf(packet: PacketDescription, name: string, layouts: string[]): string[][] {
  const type = `${RUNTIME}.PacketType<${name}>`;
  const sentBy = packet.sentBy ? { server: 'Server', client: 'Client' }[packet.sentBy] : 'Either';
  const head = `${literal(packet.name)}, ${addressCode(packet)}, ${RUNTIME}.SentBy.${sentBy}`;
  return [
    [
      `public static readonly ${type} Packet = new ${type}(`,
      `    ${head},`,
      ...layouts.map((layout, index) => `    ${layout}${index + 1 < layouts.length ? ',' : ');'}`),
    ],
    [`protected override ${RUNTIME}.PacketType Declaration => Packet;`],
  ];
}

/** How many fields all the signatures begin with. */
function sharedCount({ signatures }: PacketDescription): number {
  const [first = [], ...others] = signatures.map(({ fields }) => fields.map((field) => JSON.stringify(field)));
  const differs = first.findIndex((field, index) => others.some((other) => other[index] !== field));
  return differs < 0 ? first.length : differs;
}

function bodyOf(name: string, members: ClassMembers, layout: readonly ResolvedMember[], version: number): string[][] {
  const read = [`var value = new ${name}();`, ...members.read('value', layout), 'return value;'];
  const write = members.write();
  return [
    block(`internal static ${name} ReadFrom(${READER})`, read),
    block(`protected override void Write(${WRITER})`, version === 0 ? ['writer.MarkVersion0();', ...write] : write),
  ];
}

/** One class, or with variants an abstract class that holds one class each. */
export function packetClass(packet: PacketDescription, name: string): string[] {
  const names = new NameScope([name, ...INHERITED, ...PACKET_MEMBERS]);
  const hasVariants = packet.signatures.length > 1 || packet.signatures.some((one) => one.name !== undefined);
  const variants = packet.signatures.map((signature, index) => ({
    signature,
    resolved: resolveSignature(signature),
    name: hasVariants ? names.add(signature.name ?? `${index + 1}`, 'Variant') : name,
    version: bodyVersionOf(signature),
  }));
  const shared = hasVariants ? sharedCount(packet) : Infinity;
  const base = new ClassMembers(names, variants[0]?.resolved.members.slice(0, shared) ?? []);

  const layouts = variants.map(({ signature, resolved, name: own, version }) => {
    const read = hasVariants ? `${own}.ReadFrom` : 'ReadFrom';
    return `new ${RUNTIME}.Layout<${name}>(${literal(signature.name)}, ${version}, ${mayFitCode(resolved.codec)}, ${read})`;
  });
  const bodies = variants.flatMap(({ resolved: { members: layout }, name: own, version }) => {
    if (!hasVariants) return bodyOf(name, base, layout, version);
    const members = new ClassMembers(names.inherited(name), layout.slice(shared), base);
    const body = spaced([members.fields, ...members.nestedTypes, ...bodyOf(own, members, layout, version)]);
    return [block(`public sealed partial class ${own} : ${name}`, body)];
  });
  const head = `public ${hasVariants ? 'abstract' : 'sealed'} partial class ${name} : ${RUNTIME}.Packet`;
  const body = spaced([base.fields, ...base.nestedTypes, ...declarationOf(packet, name, layouts), ...bodies]);
  return [...summary(packet.doc), ...block(head, body)];
}
