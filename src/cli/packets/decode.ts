import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { Command, Option } from 'commander';
import { bytesOfFile, Capture, CaptureInspector, parseHex } from '../../inspection/index.js';
import type { FramingName } from '../../packets/index.js';
import { RealmgateError } from '../../wire/index.js';
import { readBytes } from './files.js';
import { collect, type LegendOptions, loadLegend, withLegendOptions } from './legend-options.js';
import { loadCatalog } from './load-catalog.js';
import { jsonReport, textReport } from './report.js';

interface DecodeFlags extends LegendOptions {
  catalog: string[];
  file?: string;
  framing?: FramingName;
  json?: true;
}

const CHUNK_CHARACTERS = 65_536;

async function inputOf(words: string[], file: string | undefined): Promise<Uint8Array> {
  const hex = words.join(' ');
  if (file !== undefined && hex) throw new RealmgateError('invalid', 'Give either hex or --file, not both.');
  if (file !== undefined && file !== '-') return bytesOfFile(readBytes(file));
  if (words.length > 0 && hex !== '-') return parseHex(hex);
  return process.stdin.isTTY ? new Uint8Array() : bytesOfFile(await buffer(process.stdin));
}

async function decode(words: string[], options: DecodeFlags): Promise<void> {
  const bytes = await inputOf(words, options.file);
  if (bytes.length === 0) {
    throw new RealmgateError('invalid', 'There is nothing to decode. Give hex, --file FILE or standard input.');
  }
  const catalog = await loadCatalog(options.catalog, options);
  const legend = await loadLegend(options);
  const capture = Capture.of(bytes, catalog, options.framing);
  const inspector = new CaptureInspector(capture, catalog);

  // A large capture's report does not fit in one string.
  function* chunks(): Generator<string> {
    let chunk = options.json ? '[' : '';
    for (let index = 0; index < capture.length; index++) {
      const frame = capture.frame(index);
      const parts = [inspector.inspect(index), frame, capture.offsetOf(index), legend] as const;
      chunk += options.json
        ? `${index > 0 ? ',' : ''}\n  ${JSON.stringify(jsonReport(...parts))}`
        : `${index > 0 ? '\n' : ''}${textReport(...parts)}\n`;
      if (chunk.length < CHUNK_CHARACTERS) continue;
      yield chunk;
      chunk = '';
    }
    yield options.json ? `${chunk}\n]\n` : chunk;
  }
  await pipeline(Readable.from(chunks()), process.stdout, { end: false }).catch((error: unknown) => {
    // `| head` has seen enough.
    if (!(error instanceof Error && 'code' in error && error.code === 'EPIPE')) throw error;
  });
  if (capture.problem) throw new RealmgateError('packet', `At byte ${capture.problem.at}: ${capture.problem.message}`);
}

export function decodeCommand(): Command {
  const command = new Command('decode')
    .description('show the fields of captured frames')
    .argument('[hex...]', 'frames in hex, or a hex dump (default: standard input)')
    .requiredOption('-c, --catalog <path>', 'a catalog, or sources to build one from (repeatable)', collect)
    .option('-f, --file <file>', 'read a capture, as hex or raw bytes')
    .addOption(
      new Option('--framing <name>', "how to cut frames (default: the catalog's)").choices(['feather', 'darkrift']),
    )
    .option('--json', 'print an array with one { name, fields: [{ name, value }] } a frame');
  return withLegendOptions(command).action(decode);
}
