// What `decode` prints for a frame.
import {
  type InspectedField,
  type Legend,
  plainValueToJson,
  printable,
  type ReadFrame,
  shownValueOf,
  valueText,
} from '../../inspection/index.js';
import { darkrift, presentTypeOf, toHex } from '../../packets/index.js';

type Scopes = InspectedField[][];

interface FieldReport {
  name: string;
  value: unknown;
  /** What the user's tables and functions make of the value. */
  text?: string;
  /** In a repeated group: its name, and which repetition this is. */
  group?: string;
  index?: number;
}

const { sender, distribution, destination, tag, subject } = darkrift;
const DARKRIFT_HEADER = Object.entries({ sender, distribution, destination, tag, subject });

/** Of a stretch that is no frame, which may be the whole capture. */
const MAX_DAMAGE_BYTES = 256;

const hasData = ({ value, children }: InspectedField): boolean => value !== undefined || children !== undefined;

function valueOf(node: InspectedField): unknown {
  const { children, field } = node;
  const value = shownValueOf(node) ?? null;
  // A replacer slows JSON.stringify several times over, so only the rare values that need one get it.
  if (typeof value === 'string' || Number.isFinite(value)) return value;
  if (!children) return JSON.parse(JSON.stringify(value, plainValueToJson));
  const { kind } = presentTypeOf(field.type);
  if (kind === 'array') return children.map(valueOf);
  if (kind === 'map') {
    const pairs = children.map((entry) => entry.children?.map(valueOf) ?? []);
    return Object.fromEntries(pairs.filter((pair) => pair.length === 2).map(([key, item]) => [String(key), item]));
  }
  return Object.fromEntries(children.filter(hasData).map((child) => [child.name, valueOf(child)]));
}

/** A repeated group is listed field by field, as its names may repeat and each may have a meaning. */
function fieldReports(fields: InspectedField[], legend: Legend, outer: Scopes): FieldReport[] {
  const scopes = [fields, ...outer];
  return fields.filter(hasData).flatMap((node): FieldReport[] => {
    const { type } = node.field;
    if (node.children && type.kind === 'array' && type.length === 'rest' && type.of.kind === 'struct') {
      return node.children.flatMap(({ children = [] }, index) =>
        fieldReports(children, legend, scopes).map((report) => ({ ...report, group: node.name, index })),
      );
    }
    const meaning = legend.meaningOf(node, scopes);
    return [{ name: node.name, value: valueOf(node), text: meaning && 'text' in meaning ? meaning.text : undefined }];
  });
}

function problemOf({ frame, inspection }: ReadFrame): { at: number; message: string; unread: string } | undefined {
  const { bytes, problem } = frame;
  if (problem) return { at: 0, message: problem, unread: toHex(bytes.subarray(0, MAX_DAMAGE_BYTES)) };
  if (!inspection?.problem) return undefined;
  return { ...inspection.problem, unread: toHex(bytes.subarray(inspection.problem.at, inspection.body.end)) };
}

export function jsonReport(read: ReadFrame, legend: Legend, connection: number | undefined): object {
  const { frame, label, inspection, fields } = read;
  const { bytes, from, time, offset } = frame;
  const report: Record<string, unknown> = {
    name: label.status === 'unknown' || frame.problem ? null : label.name,
    variant: inspection?.signature?.name,
    status: label.status,
    connection,
    from,
    time,
    offset,
    size: frame.problem && bytes.length,
  };
  if (inspection?.framing === 'darkrift') for (const [name, get] of DARKRIFT_HEADER) report[name] = get(bytes);
  report.fields = fieldReports(fields, legend, []);
  report.problem = problemOf(read);
  return report;
}

function linesOf(fields: InspectedField[], legend: Legend, outer: Scopes, frame: Uint8Array): string[] {
  const scopes = [fields, ...outer];
  const indent = '  '.repeat(scopes.length);
  const width = fields.reduce((widest, { name }) => Math.max(widest, name.length), 0);
  return fields.flatMap((node) => {
    if (node.children) return [indent + printable(node.name), ...linesOf(node.children, legend, scopes, frame)];
    const meaning = legend.meaningOf(node, scopes);
    const shown = shownValueOf(node);
    const value = shown === undefined ? `<${toHex(frame.subarray(node.start, node.end))}>` : valueText(shown);
    const note = meaning && ('text' in meaning ? meaning.text : `(${meaning.lacking})`);
    return [printable(`${indent}${node.name.padEnd(width)}  ${value}${note ? `  ${note}` : ''}`)];
  });
}

export function textReport(read: ReadFrame, legend: Legend): string {
  const { frame, label, fields } = read;
  const { bytes, time, from, offset, kind } = frame;
  const when = time === undefined ? '' : `${time.toFixed(6)} `;
  const title = label.status === 'unknown' ? 'Unknown' : printable(label.title);
  const size = kind === 'gap' ? '' : `${bytes.length} bytes `;
  const lines = [
    `${when}${from ? `${from}: ` : ''}${title} (${size}at ${offset})`,
    ...linesOf(fields, legend, [], bytes),
  ];
  const problem = problemOf(read);
  if (problem) lines.push(`  ! ${kind ? '' : `Stopped at byte ${problem.at}: `}${printable(problem.message)}`);
  if (problem?.unread) lines.push(`  ! Unread: ${problem.unread}${kind && bytes.length > MAX_DAMAGE_BYTES ? '…' : ''}`);
  return lines.join('\n');
}
