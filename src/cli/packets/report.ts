// What `decode` prints for a frame.
import {
  type InspectedField,
  type Inspection,
  type Legend,
  plainValueToJson,
  printable,
  titleOf,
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

const hasData = ({ value, children }: InspectedField): boolean => value !== undefined || children !== undefined;

function valueOf({ value = null, children, field }: InspectedField): unknown {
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

export function jsonReport(inspection: Inspection, frame: Uint8Array, offset: number, legend: Legend): object {
  const { packet, signature, status, problem, framing, fields } = inspection;
  return {
    name: packet?.name ?? null,
    variant: signature?.name,
    status,
    offset,
    ...(framing === 'darkrift' && Object.fromEntries(DARKRIFT_HEADER.map(([name, read]) => [name, read(frame)]))),
    fields: fieldReports(fields, legend, []),
    problem: problem && { ...problem, unread: toHex(frame.subarray(problem.at, inspection.body.end)) },
  };
}

function linesOf(fields: InspectedField[], legend: Legend, outer: Scopes, frame: Uint8Array): string[] {
  const scopes = [fields, ...outer];
  const indent = '  '.repeat(scopes.length);
  const width = fields.reduce((widest, { name }) => Math.max(widest, name.length), 0);
  return fields.flatMap((node) => {
    if (node.children) return [indent + printable(node.name), ...linesOf(node.children, legend, scopes, frame)];
    const meaning = legend.meaningOf(node, scopes);
    const value = node.value === undefined ? `<${toHex(frame.subarray(node.start, node.end))}>` : valueText(node.value);
    const note = meaning && ('text' in meaning ? meaning.text : `(${meaning.lacking})`);
    return [printable(`${indent}${node.name.padEnd(width)}  ${value}${note ? `  ${note}` : ''}`)];
  });
}

export function textReport(inspection: Inspection, frame: Uint8Array, offset: number, legend: Legend): string {
  const { problem, body, fields } = inspection;
  const lines = [
    `${printable(titleOf(inspection))} (${frame.length} bytes at ${offset})`,
    ...linesOf(fields, legend, [], frame),
  ];
  if (problem) lines.push(`  ! Stopped at byte ${problem.at}: ${printable(problem.message)}`);
  if (problem && problem.at < body.end) lines.push(`  ! Unread: ${toHex(frame.subarray(problem.at, body.end))}`);
  return lines.join('\n');
}
