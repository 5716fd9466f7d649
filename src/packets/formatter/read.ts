import { misfit } from '../codecs/misfit.js';
import type { Reader } from '../codecs/reader.js';
import type { PlainValue } from '../description.js';
import { instanceOf } from './classes.js';
import { ExpansionLimit, RecordReader, type GraphNode } from './records.js';

/** How much a BinaryFormatter body may stand for. */
export interface FormatterLimits {
  /** How deep objects and arrays may nest: 64 unless given. */
  maxDepth?: number;
  /** Values and characters, counting a shared one each time: 16,384 and 32 for each byte of the body unless given. */
  maxSize?: number;
}

/** Reads one stream, or nothing as null, into a tree of plain data. */
export function readStream(reader: Reader, limits: FormatterLimits = {}): PlainValue {
  if (reader.at >= reader.end) return null;
  const { maxDepth = 64, maxSize = 16_384 + 32 * (reader.end - reader.at) } = limits;
  const records = new RecordReader(reader, new ExpansionLimit(maxDepth, maxSize));
  const root = records.read();
  const expansion = new ExpansionLimit(maxDepth, maxSize);

  function plain(node: GraphNode, depth: number): PlainValue {
    expansion.spend(1, depth);
    switch (node.is) {
      case 'reference':
        return plain(records.objects.get(node.id) ?? misfit(`refers to object ${node.id}, which it lacks`), depth);
      case 'value':
        if (typeof node.value === 'string' || node.value instanceof Uint8Array)
          expansion.spend(node.value.length, depth);
        return node.value;
      case 'object': {
        const entries = node.members.map(([name, member]) => {
          expansion.spend(name.length >> 3, depth);
          return [name, plain(member, depth + 1)] as const;
        });
        return instanceOf(node.className, entries);
      }
      case 'array': {
        let next = 0;
        const rows = (dimension: number): PlainValue => {
          const length = node.lengths[dimension];
          if (length === undefined)
            return plain(node.items[next++] ?? misfit('has an array that lacks items'), depth + dimension);
          expansion.spend(length, depth + dimension);
          return Array.from({ length }, () => rows(dimension + 1));
        };
        return rows(0);
      }
    }
  }

  return plain(root, 0);
}
