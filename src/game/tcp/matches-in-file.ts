import { createReadStream } from 'node:fs';

/** The groups of each match in a file's lines. It holds only a piece of the file at a time, however long that is. */
export async function matchesInFile(path: string, pattern: RegExp): Promise<string[][]> {
  const matches: string[][] = [];
  let rest = '';
  try {
    for await (const piece of createReadStream(path, 'latin1')) {
      const text = rest + String(piece);
      const end = text.lastIndexOf('\n') + 1;
      for (const [, ...groups] of text.slice(0, end).matchAll(pattern)) matches.push(groups);
      rest = text.slice(end);
    }
  } catch {
    // A file that is missing or hidden has none.
  }
  return matches;
}
