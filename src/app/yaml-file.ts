import { readFileSync } from 'node:fs';
import type { Document } from 'yaml';
import { load } from '../package/index.js';
import { decodeText, type TextFile } from '../text-files/index.js';
import { messageOf, RealmgateError } from '../wire/index.js';
import type { Locate } from './config-faults.js';

/** A YAML or JSON file: its values, and for the path of each, where and how it is written. */
export interface YamlFile {
  values: unknown;
  locate: Locate;
  /** A plain value as it was typed, such as `1.10`. */
  sourceAt: (path: PropertyKey[]) => string | undefined;
}

export function readYaml(file: string): YamlFile {
  const { isScalar, LineCounter, parseDocument } = load('yaml');
  const lineCounter = new LineCounter();
  const at = (offset = 0) => `${file}:${lineCounter.linePos(offset).line}`;
  const text = readText(file);
  const document = parseDocument(text, { lineCounter, merge: true, prettyErrors: false, logLevel: 'error' });
  // YAML reads such a line as text, and the fault would show elsewhere or not at all.
  const glued = /^ *(?:- +)?[\w-]+:\u00a0/m.exec(text)?.index;
  if (glued !== undefined) throw new RealmgateError('config', `${at(glued)}: This is no key${pasteHint(text, glued)}`);
  const [fault] = [...document.errors, ...document.warnings];
  if (fault)
    throw new RealmgateError('config', `${at(fault.pos[0])}: ${fault.message}${pasteHint(text, fault.pos[0])}`);
  return {
    values: document.toJS(),
    locate: (path) => at(offsetOf(document, path)),
    sourceAt(path) {
      const node = nodeAt(document, path);
      return isScalar(node) ? node.source : undefined;
    },
  };
}

/** Names what copying from a web page leaves in a line, which the parser's own message does not. */
function pasteHint(text: string, offset: number): string {
  const [line = ''] = text.slice(text.lastIndexOf('\n', offset) + 1).split('\n', 1);
  if (line.includes('\u00a0')) return '. This line has a no-break space: type a plain one in its place.';
  if (line.trimStart().startsWith('//')) return '. A comment starts with #, and not with //.';
  return line.startsWith('```') ? '. Remove the ``` lines around the file.' : '';
}

/** `namedIn` finds the encoding that the file's own start declares. */
export function readText(file: string, namedIn?: (bytes: Buffer) => Partial<TextFile>): string {
  try {
    const bytes = readFileSync(file);
    return decodeText(bytes, { file, ...namedIn?.(bytes) }).replace(/\r\n?/g, '\n');
  } catch (error) {
    const prefix = error instanceof RealmgateError ? '' : `Cannot read ${file}: `;
    throw new RealmgateError('config', prefix + messageOf(error));
  }
}

/** Follows aliases and merge keys, as `toJS` does. */
function nodeAt(document: Document, path: PropertyKey[], from: unknown = document.contents): unknown {
  const { isAlias, isCollection, isMap, isScalar, isSeq } = load('yaml');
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
  const { isMap, isNode } = load('yaml');
  const parent = nodeAt(document, path.slice(0, -1));
  const key = isMap(parent) ? parent.items.find((pair) => String(pair.key) === path.at(-1))?.key : undefined;
  const node = key ?? nodeAt(document, path);
  return isNode(node) ? node.range?.[0] : offsetOf(document, path.slice(0, -1));
}
