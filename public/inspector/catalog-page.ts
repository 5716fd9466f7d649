import { addressText } from '../../src/inspection/index.js';
import type {
  CallDescription,
  Catalog,
  EntityDescription,
  FieldDescription,
  FieldType,
  PacketDescription,
  Signature,
} from '../../src/packets/index.js';
import { byId, counted, element } from './dom.js';
import { PickList } from './pick-list.js';
import { typeText } from './type-text.js';

function membersOf(type: FieldType): FieldDescription[] {
  if (type.kind === 'array' || type.kind === 'optional') return membersOf(type.of);
  if (type.kind === 'map') return [type.key, type.value];
  return type.kind === 'struct' ? type.fields : [];
}

/** Every field at every depth, in the order of the bytes. */
const flatten = (fields: FieldDescription[], depth = 0): { field: FieldDescription; depth: number }[] =>
  fields.flatMap((field) => [{ field, depth }, ...flatten(membersOf(field.type), depth + 1)]);

function enumValuesOf(type: FieldType): string[] {
  if (type.kind === 'array' || type.kind === 'optional') return enumValuesOf(type.of);
  return type.kind === 'enum' ? type.values : [];
}

function notesOf({ type, lookup, display, mark, doc }: FieldDescription): string {
  const values = enumValuesOf(type);
  const notes = [
    values.length > 0 && `One of ${values.join(', ')}`,
    type.kind === 'fixed' && `Always ${type.hex}`,
    type.kind === 'array' && type.length === 'rest' && 'Repeats',
    lookup && `Looked up in ${[lookup.table, ...(lookup.columns ?? [])].join(', ')}`,
    display && `Shown by ${display.name}(${['value', ...(display.args ?? [])].join(', ')})`,
    mark,
    doc,
  ];
  return notes.filter(Boolean).join(' · ');
}

/** A packet, a call or an entity type, as the page shows it. */
interface Listed {
  name: string;
  doc?: string;
  address: string;
  /** What its row says after its name. */
  remark?: string;
  facts: (string | undefined)[];
  source?: PacketDescription['source'];
  signatures: Signature[];
}

const listedPacket = (packet: PacketDescription): Listed => ({
  ...packet,
  address: addressText(packet),
  remark: packet.signatures.length > 1 ? counted(packet.signatures.length, 'variant') : undefined,
  facts: [
    packet.framing === 'feather'
      ? `Feather header ${packet.header}`
      : `DarkRift tag ${packet.tag}, subject ${packet.subject}`,
    packet.sentBy && `sent by the ${packet.sentBy}`,
    packet.source && `${packet.source.file}:${packet.source.line}`,
  ],
});

const listedCall = ({ name, doc, tag, subject, request, reply }: CallDescription): Listed => ({
  name,
  doc,
  address: `${tag}:${subject}`,
  remark: 'call',
  facts: [`Call with tag ${tag}, subject ${subject}`],
  signatures: [
    { name: 'Request', fields: request },
    { name: 'Reply', fields: reply },
  ],
});

const listedEntity = ({ name, doc, type, position, fields, private: hidden }: EntityDescription): Listed => ({
  name,
  doc,
  address: `#${type}`,
  remark: 'entity',
  facts: [`Entity type ${type}`, position ? `placed by ${position.join(' and ')}` : 'global'],
  signatures: [{ name: 'Fields', fields }, ...(hidden.length > 0 ? [{ name: 'Private fields', fields: hidden }] : [])],
});

function searchTextOf(packet: Listed): string {
  const fields = packet.signatures.flatMap((signature) => flatten(signature.fields));
  const words = [packet.name, packet.address, packet.doc, packet.source?.file]
    .concat(packet.signatures.map(({ name }) => name))
    .concat(fields.flatMap(({ field }) => [field.name, field.doc, field.lookup?.table, field.display?.name]));
  return words.join('\n').toLowerCase();
}

function signatureElement({ name, fields }: Signature): HTMLElement {
  const head = element('tr', '', ...['Field', 'Type', 'Notes'].map((title) => element('th', '', title)));
  const rows = flatten(fields).map(({ field, depth }) => {
    const [label, type] = [element('td', 'name', field.name), element('td', 'mono', typeText(field.type))];
    label.style.setProperty('--depth', String(depth));
    return element('tr', '', label, type, element('td', 'faint', notesOf(field)));
  });
  const layout = rows.length > 0 ? element('table', '', head, ...rows) : element('p', 'faint', 'No body.');
  return element('section', 'signature', name && element('h3', '', name), layout);
}

function packetElements({ name, doc, facts, signatures }: Listed): HTMLElement[] {
  const heading = element(
    'div',
    'bar',
    element('h2', '', name),
    element('span', 'faint', facts.filter(Boolean).join(' · ')),
  );
  return [element('div', 'top', heading, doc && element('p', '', doc)), ...signatures.map(signatureElement)];
}

/** The catalog, as a list to search beside the layout of the packet that is picked. */
export class CatalogPage {
  readonly search = byId('packet-search', HTMLInputElement);
  readonly #list = new PickList<Listed>(
    byId('packet-list', HTMLElement),
    this.search,
    (packet) => [
      element('span', 'mono faint address', packet.address),
      element('span', 'title', packet.name),
      packet.remark && element('span', 'faint', packet.remark),
    ],
    (packet) => byId('packet', HTMLElement).replaceChildren(...(packet ? packetElements(packet) : [])),
  );
  #entries: { packet: Listed; text?: string }[] = [];

  constructor() {
    this.search.addEventListener('input', () => this.#filter());
    this.#filter();
  }

  setCatalog({ packets, calls = [], entities = [] }: Catalog): void {
    const { compare } = new Intl.Collator('en', { numeric: true });
    this.#entries = [...packets.map(listedPacket), ...calls.map(listedCall), ...entities.map(listedEntity)]
      .sort((a, b) => compare(a.name, b.name))
      .map((packet) => ({ packet }));
    this.#filter();
  }

  #filter(): void {
    const words = this.search.value
      .toLowerCase()
      .split(/\s+/)
      .filter(Boolean)
      .map((word) => word.replace(/^0x/, ''));
    const found = this.#entries
      .filter((entry) => words.every((word) => (entry.text ??= searchTextOf(entry.packet)).includes(word)))
      .map(({ packet }) => packet);
    // A packet's own name or address counts for more than one of its fields.
    const isNamed = (packet: Listed): number =>
      Number(words.every((word) => `${packet.name} ${packet.address}`.toLowerCase().includes(word)));
    this.#list.show(found.sort((a, b) => isNamed(b) - isNamed(a)));
    const shown = words.length > 0 ? `${found.length.toLocaleString('en')} of ` : '';
    byId('packet-count', HTMLElement).textContent = shown + counted(this.#entries.length, 'packet');
  }
}
