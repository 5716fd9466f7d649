import { messageOf } from '../wire/index.js';
import { type Catalog, fromHex, type PlainValue, presentTypeOf, toHex, u32At } from '../packets/index.js';
import type { InspectedField, Inspection } from './inspection.js';
import type { Table } from './tables.js';
import { renderTemplate, type TemplateLookup, type TextSpan } from './template.js';

/** What a value stands for, or why that is not known. */
export type Meaning = { spans: TextSpan[]; text: string } | { lacking: string };

const NAMED_THINGS = ['MAP', 'ITEM', 'NPC', 'SKILL'];
/** Where a row's text is, unless the field names columns. Feather's own templates are under `title`. */
const MAIN_COLUMNS = ['name', 'text', 'template', 'title'];

/** `Items.csv` is the table ITEM, as are its copies `Items (1).csv` and `Items - Copy.csv`. `templates.json` is FS. */
export const tableKeyOf = (name: string): string =>
  name
    .toUpperCase()
    .replace(/\.(?:CSV|TSV|JSON)$/, '')
    .replace(/(?<=.)(?: ?\(\d+\)| (?:- )?COPY(?: \d+)?){1,3}$/, '')
    .replace(/(?<=...)S$/, '')
    .replace(/^(?:FORMAT[-_ ]?STRING|TEMPLATE)$/, 'FS');

/** A spreadsheet exports a sheet as `Game data - NPC.csv` or `NPC - Sheet1.csv`, so either part may be the table. */
export const tableKeysOf = (name: string): string[] => [
  tableKeyOf(name),
  ...tableKeyOf(name).split(' - ').map(tableKeyOf),
];

/** Whether any field of the catalog can be explained by a table of this name. */
export function usesTable(catalog: Catalog, name: string): boolean {
  const used = new Set<string>();
  JSON.stringify(catalog, (key, value: unknown) => {
    if (key === 'kind' && value === 'template') used.add('FS');
    if (typeof value !== 'object' || !value) return value;
    if (key === 'lookup' && 'table' in value) used.add(tableKeyOf(String(value.table)));
    if (key === 'display' && 'name' in value) used.add(tableKeyOf(String(value.name)));
    return value;
  });
  return tableKeysOf(name).some((key) => used.has(key) || (used.has('FS') && NAMED_THINGS.includes(key)));
}

const mainText = (row: Map<string, string> | undefined): string | undefined =>
  MAIN_COLUMNS.map((column) => row?.get(column)).find(Boolean) ?? row?.values().next().value;

/** The field with that mark. The items of an array share one description, so only the first is looked at. */
const marked = (fields: readonly InspectedField[], mark: string): InspectedField | undefined =>
  (fields[0]?.field === fields[1]?.field ? fields.slice(0, 1) : fields).find(({ field }) => field.mark === mark);

/** The user's tables and display functions, which say what the values in a frame stand for. */
export class Legend {
  readonly #tables = new Map<string, Table>();
  /** A table of just this name is preferred to one that has it as a part of its name. */
  readonly #ownNames = new Set<string>();
  readonly #functions = new Map<string, (...values: unknown[]) => unknown>();

  /** `name` may be the table's file name. */
  addTable(name: string, table: Table): void {
    const own = tableKeyOf(name);
    this.#ownNames.add(own);
    for (const key of tableKeysOf(name)) if (key === own || !this.#ownNames.has(key)) this.#tables.set(key, table);
  }

  /** Adds a module's exported functions. Each gets a field's value, then the arguments that `Fn` lists. */
  addFunctions(module: object): void {
    const exports: [string, unknown][] = Object.entries(module);
    for (const [name, value] of exports) {
      if (typeof value === 'function')
        this.#functions.set(name, (...values) => Reflect.apply(value, undefined, values));
    }
  }

  /** `scopes` holds the field's siblings, then those of its parent, and so on up. */
  meaningOf(node: InspectedField, scopes: readonly (readonly InspectedField[])[]): Meaning | undefined {
    const { lookup, display, type } = node.field;
    if (type.kind === 'fixed' && lookup?.table === 'FS' && type.hex.length === 8) {
      // A variant that is told apart by its template id.
      const later = scopes[0]?.filter(({ start, field }) => start >= node.end && field.type.kind === 'param') ?? [];
      const params = later
        .map(({ value }) => value)
        .filter((value) => typeof value === 'number' || typeof value === 'string');
      return this.#lookUp('FS', u32At(fromHex(type.hex), 0), undefined, params);
    }
    if (node.value === undefined || (node.value === null && type.kind === 'optional')) return undefined;
    if (display) return this.#display(display.name, node.value, display.args ?? [], scopes);
    if (lookup) return this.#lookUp(lookup.table, node.value, lookup.columns, node.params);
    return node.params && this.#lookUp('FS', node.value, undefined, node.params);
  }

  #display(name: string, value: PlainValue, args: string[], scopes: readonly (readonly InspectedField[])[]): Meaning {
    const show = this.#functions.get(name);
    if (!show)
      return this.#tables.has(tableKeyOf(name)) ? this.#lookUp(name, value) : { lacking: `no function ${name}` };
    const values = args.map((arg) => {
      const source = scopes.map((fields) => marked(fields, arg)).find(Boolean);
      return source || arg.startsWith('@') ? source?.value : arg;
    });
    try {
      const shown = show(value, ...values);
      // eslint-disable-next-line @typescript-eslint/no-base-to-string -- A user's function may return anything.
      return this.#render(String(shown ?? ''), []);
    } catch (error) {
      return { lacking: `${name} failed: ${messageOf(error)}` };
    }
  }

  #lookUp(name: string, value: PlainValue, columns?: string[], params: (number | string)[] = []): Meaning {
    const table = this.#tables.get(tableKeyOf(name));
    if (!table) return { lacking: `no ${name} table` };
    const row = table.get(typeof value === 'string' ? value : valueText(value));
    if (!row) return { lacking: `not in ${name}` };
    const cells = (columns?.map((column) => row.get(column.toLowerCase())) ?? [mainText(row)]).filter(Boolean);
    if (cells.length === 0) return { lacking: `no ${columns?.join(' or ') ?? 'text'} in ${name}` };
    return this.#render(cells.join(' · '), params);
  }

  #render(template: string, params: (number | string)[]): Meaning {
    const { spans, plain } = renderTemplate(template, params, this.#findName);
    return { spans, text: plain };
  }

  readonly #findName: TemplateLookup = (sigil, id) => {
    const names = sigil === '|' ? ['FS'] : NAMED_THINGS;
    const row = names.map((name) => this.#tables.get(name)?.get(String(id))).find(Boolean);
    return sigil === '@' ? row && (row.get('name2') ?? '') : mainText(row);
  };
}

/** The shortest number that is the same 32-bit float: 0.1 for 0.10000000149011612. */
function shortFloat(value: number): number {
  if (Math.fround(value) !== value || Number.isSafeInteger(value)) return value;
  for (let digits = 6; digits < 9; digits++) {
    const short = Number(value.toPrecision(digits));
    if (Math.fround(short) === value) return short;
  }
  return Number(value.toPrecision(9));
}

function withShortFloats(value: PlainValue): PlainValue {
  if (typeof value === 'number') return shortFloat(value);
  if (typeof value !== 'object' || value === null || value instanceof Uint8Array) return value;
  if (Array.isArray(value)) return value.map(withShortFloats);
  return Object.fromEntries(Object.entries(value).map(([name, member]) => [name, withShortFloats(member)]));
}

/** A field's value as its author wrote it. A BinaryFormatter body's numbers count as 32-bit floats if they are such. */
export function shownValueOf({ value, field }: InspectedField): PlainValue | undefined {
  const type = presentTypeOf(field.type);
  const hasFloats = type.kind === 'object' || (type.kind === 'float' && type.bytes === 4);
  return hasFloats && value !== undefined ? withShortFloats(value) : value;
}

/** For `JSON.stringify`: bytes become hex, and numbers that JSON cannot hold become text. */
export function plainValueToJson(_key: string, value: unknown): unknown {
  if (value instanceof Uint8Array) return toHex(value);
  return typeof value === 'bigint' || (typeof value === 'number' && !Number.isFinite(value)) ? String(value) : value;
}

/** A value on one line. Text is quoted, with control characters escaped so that it cannot steer a terminal. */
export function valueText(value: PlainValue): string {
  if (value instanceof Uint8Array) return toHex(value);
  if (typeof value === 'number' || typeof value === 'bigint') return String(value);
  return printable(JSON.stringify(value, plainValueToJson));
}

const UNPRINTABLE = /[\p{Cc}\p{Bidi_Control}]/gu;
const escaped = (char: string): string =>
  char === '\n' ? '\\n' : `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** `text` with its control characters, and those that reorder a line, written as escapes. */
export const printable = (text: string): string =>
  // Searching costs far less than replacing nothing.
  text.search(UNPRINTABLE) < 0 ? text : text.replace(UNPRINTABLE, escaped);

/** What to call a frame: its packet and variant. */
export const titleOf = ({ packet, signature }: Pick<Inspection, 'packet' | 'signature'>): string =>
  packet ? [packet.name, signature?.name].filter(Boolean).join(', ') : 'Unknown';
