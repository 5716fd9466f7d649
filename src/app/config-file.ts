import { readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import {
  isAlias,
  isCollection,
  isMap,
  isNode,
  isPair,
  isScalar,
  isSeq,
  LineCounter,
  parseDocument,
  visit,
  type Document,
} from 'yaml';
import { messageOf, RealmgateError } from '../wire/index.js';
import { configSchema, parseConfig, type Config } from './config.js';

export const DEFAULT_CONFIG_FILE = 'realmgate.yaml';

const VARIABLE = /\$(\$?)\{(\w+)\}/g;
const BOOLEANS: Record<string, boolean> = { true: true, yes: true, on: true, false: false, no: false, off: false };

/** Reads a YAML or JSON configuration. Its paths are relative to the file, or to `folder` if that is given. */
export function readConfig(file = DEFAULT_CONFIG_FILE, folder = dirname(resolve(file))): Config {
  try {
    return parseFile(file, folder);
  } catch (error) {
    throw error instanceof RealmgateError ? error : new RealmgateError('config', `${file}: ${messageOf(error)}`);
  }
}

function parseFile(file: string, folder: string): Config {
  const lineCounter = new LineCounter();
  const at = (offset = 0) => `${file}:${lineCounter.linePos(offset).line}`;
  const text = readText(file);
  const document = parseDocument(text, { lineCounter, merge: true, prettyErrors: false });
  const [fault] = [...document.errors, ...document.warnings];
  if (fault)
    throw new RealmgateError('config', `${at(fault.pos[0])}: ${fault.message}${pasteHint(text, fault.pos[0])}`);
  substituteVariables(document, at);
  readAsExpected(document);
  return parseConfig(document.toJS() ?? {}, folder, (path) => at(offsetOf(document, path)));
}

/** Names what copying from a web page leaves in a line, which the parser's own message does not. */
function pasteHint(text: string, offset: number): string {
  const [line = ''] = text.slice(text.lastIndexOf('\n', offset) + 1).split('\n', 1);
  if (line.includes('\u00a0')) return '. This line has a no-break space: type a plain one in its place.';
  return line.startsWith('```') ? '. Remove the ``` lines around the file.' : '';
}

export function readText(file: string): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(file)).replace(/\r\n?/g, '\n');
  } catch (error) {
    const cause = error instanceof TypeError ? 'it is not UTF-8. Save it with that encoding.' : messageOf(error);
    throw new RealmgateError('config', `Cannot read ${file}: ${cause}`);
  }
}

/** After parsing, so that a variable's text is only ever a value. `$${NAME}` stands for the text `${NAME}`. */
function substituteVariables(document: Document, at: (offset?: number) => string): void {
  visit(document, {
    Scalar(role, node, ancestors) {
      if (role === 'key' || typeof node.value !== 'string') return;
      node.value = node.value.replace(VARIABLE, (whole, escape: string, name: string) => {
        const value = escape ? whole.slice(1) : process.env[name];
        if (typeof value === 'string') return value;
        const key = String(ancestors.findLast(isPair)?.key);
        throw new RealmgateError(
          'config',
          `${at(node.range?.[0])}: ${key}: The environment variable ${name} is not set.`,
        );
      });
    },
  });
}

/**
 * YAML guesses each value's type from its look. Where a key needs another, read the value as that: the version `1.10`
 * as text, the port `${PORT}` as a number, and a key with all of its entries commented out as empty.
 */
function readAsExpected(document: Document): void {
  for (const issue of configSchema.safeParse(document.toJS() ?? {}).error?.issues ?? []) {
    const node = nodeAt(document, issue.path);
    if (issue.code !== 'invalid_type' || !isScalar(node)) continue;
    const { value, source = '' } = node;
    const text = typeof value === 'string' ? value.trim().toLowerCase() : '';
    if (value === null) node.value = issue.expected === 'array' ? [] : issue.expected === 'object' ? {} : null;
    else if (issue.expected === 'string') node.value = source;
    else if (issue.expected === 'number' && /^\d+(\.\d+)?$/.test(text)) node.value = Number(text);
    else if (issue.expected === 'boolean' && Object.hasOwn(BOOLEANS, text)) node.value = BOOLEANS[text];
  }
}

/** Follows aliases and merge keys, as `toJS` does. */
function nodeAt(document: Document, path: PropertyKey[], from: unknown = document.contents): unknown {
  const node = isAlias(from) ? from.resolve(document) : from;
  if (path.length === 0 || !isCollection(node)) return path.length === 0 ? node : undefined;
  if (node.has(path[0])) return nodeAt(document, path.slice(1), node.get(path[0], true));
  const merged = isMap(node) ? node.items.find(({ key }) => isScalar(key) && key.source === '<<')?.value : undefined;
  const sources: unknown[] = isSeq(merged) ? merged.items : [merged ?? null];
  return sources.map((source) => nodeAt(document, path, source)).find(Boolean);
}

/** Where a key is written, or for a missing one, the nearest thing around it. */
function offsetOf(document: Document, path: PropertyKey[]): number | undefined {
  if (path.length === 0) return undefined;
  const parent = nodeAt(document, path.slice(0, -1));
  const key = isMap(parent) ? parent.items.find((pair) => String(pair.key) === path.at(-1))?.key : undefined;
  const node = key ?? nodeAt(document, path);
  return isNode(node) ? node.range?.[0] : offsetOf(document, path.slice(0, -1));
}
