// Tells what a dropped file is, and reads it.
import {
  type CaptureFile,
  captureOfFile,
  type Decipher,
  decipherIn,
  parseTable,
  type Table,
} from '../../src/inspection/index.js';
import { type Catalog, parseCatalog } from '../../src/packets/index.js';
import { decodeText, type TextFile } from '../../src/text-files/index.js';
import { messageOf } from '../../src/wire/index.js';

const MAX_FILE_BYTES = 256 * 2 ** 20;

export interface UserFile {
  name: string;
  content: Blob;
  /** Of a table that has no byte-order mark. */
  encoding?: string;
}

/** What explains frames. */
export type Reference =
  | { kind: 'catalog'; catalog: Catalog }
  | { kind: 'table'; table: Table }
  | { kind: 'functions'; module: object }
  | { kind: 'decipher'; decipher: Decipher };

export const isCapture = (name: string): boolean => !/\.(?:json|csv|tsv|[cm]?[jt]s|cs)$/i.test(name);

const bytesOf = async (content: Blob): Promise<Uint8Array> => new Uint8Array(await content.arrayBuffer());

/** A `File` can no longer be read once it has changed on disk. */
export async function copyOf(file: File): Promise<Blob> {
  if (file.size <= MAX_FILE_BYTES) return new Blob([await file.arrayBuffer()]);
  throw new Error(
    'It is over 256 MiB. Cut a capture down with a filter in Wireshark, or use "realmgate packets decode".',
  );
}

export async function readCapture({ content }: UserFile): Promise<CaptureFile> {
  const capture = captureOfFile(await bytesOf(content));
  if (capture.conversations.length === 0) throw new Error('It holds no bytes.');
  return capture;
}

async function runModule({ name, content }: UserFile): Promise<object> {
  const url = URL.createObjectURL(new Blob([content], { type: 'text/javascript' }));
  const module: unknown = await import(url)
    .catch((cause: unknown) => {
      const hint = 'It cannot import other files, and a server may forbid it: "realmgate packets" has neither limit.';
      throw new Error(`Cannot run ${name} (${messageOf(cause)}). ${hint}`, { cause });
    })
    .finally(() => URL.revokeObjectURL(url));
  return typeof module === 'object' && module ? module : {};
}

export async function readReference(file: UserFile): Promise<Reference> {
  const { name, content, encoding } = file;
  // Only a script with one of these names is run, since any other may be a source that was dropped by mistake.
  if (/functions(?: ?\(\d+\))?\.m?js$/i.test(name)) return { kind: 'functions', module: await runModule(file) };
  if (/decipher(?: ?\(\d+\))?\.m?js$/i.test(name))
    return { kind: 'decipher', decipher: decipherIn(await runModule(file)) };
  if (!/\.(?:json|csv|tsv)$/i.test(name)) {
    throw new Error(
      'Make a catalog of sources with "realmgate packets catalog". Display functions go in functions.js, and a cipher in decipher.js.',
    );
  }
  const bytes = await bytesOf(content);
  const read = (how: Partial<TextFile>) => decodeText(bytes, { file: name, ...how });
  // A catalog is written as UTF-8, and is often opened together with tables that are not.
  if (/\.json$/i.test(name) && /"packets"\s*:\s*\[/.test(read({ isLenient: true }))) {
    return { kind: 'catalog', catalog: parseCatalog(read({})) };
  }
  const advice = 'Choose its encoding beside "Open files…", and open it again.';
  return { kind: 'table', table: parseTable(name, read({ encoding, advice })) };
}
