import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { Command, Option } from 'commander';
import {
  Capture,
  CAPTURE_FRAMINGS,
  type CaptureFile,
  captureOfFile,
  captureOfText,
  type CaptureOptions,
  type Conversation,
  decipherIn,
  describeTcp,
  FrameCounts,
  FrameReader,
  type Legend,
  parseFilter,
  printable,
  type ReadFrame,
  savedLines,
} from '../../inspection/index.js';
import { messageOf, RealmgateError } from '../../wire/index.js';
import { readBytes } from './files.js';
import { collect, type LegendOptions, loadLegend, withLegendOptions } from './legend-options.js';
import { counted, loadCatalog, runScript } from './load-catalog.js';
import { jsonReport, textReport } from './report.js';

interface DecodeFlags extends LegendOptions, Omit<CaptureOptions, 'decipher'> {
  catalog?: string[];
  file?: string;
  connection?: string;
  decipher?: string;
  find?: string;
  list?: true;
  count?: true;
  save?: true;
  json?: true;
}

/** A conversation, with its number among a pcap file's connections. */
interface Numbered {
  conversation: Conversation;
  number?: number;
}

/** A conversation, and those of its frames that pass the filter. */
interface Decoded extends Numbered {
  capture: Capture;
  frames: Iterable<[index: number, frame: ReadFrame]>;
}

const CHUNK_CHARACTERS = 65_536;

const invalid = (message: string) => new RealmgateError('invalid', message);

async function inputOf(words: string[], file: string | undefined): Promise<CaptureFile> {
  const hex = words.join(' ');
  if (file !== undefined && hex) throw invalid('Give either hex or --file, not both.');
  if (file !== undefined && file !== '-') return captureOfFile(readBytes(file));
  if (words.length > 0 && hex !== '-') return captureOfText(hex);
  return process.stdin.isTTY ? { conversations: [] } : captureOfFile(await buffer(process.stdin));
}

function chosenIn({ conversations }: CaptureFile, { connection, list, save, from }: DecodeFlags): Numbered[] {
  const [first] = conversations;
  if (!first) throw invalid('There is nothing to decode. Give hex, --file FILE or standard input.');
  if (!first.tcp && (list ?? connection)) throw invalid('--list and --connection need a pcap file.');
  if (from && first.hasSides) throw invalid('This capture tells who sent what, so --from does not apply. See --swap.');
  const all = conversations.map((conversation, index) => ({ conversation, number: conversation.tcp && index + 1 }));
  const chosen = connection === undefined ? all : all.filter(({ number }) => String(number) === connection);
  if (chosen.length === 0 || (save && chosen.length > 1)) {
    throw invalid(`Choose a --connection from 1 to ${all.length}. --list shows them.`);
  }
  return chosen;
}

const headingOf = ({ conversation: { tcp }, number }: Numbered): string =>
  tcp ? `Connection ${number}: ${describeTcp(tcp)}\n` : '';

function* asText(decoded: Iterable<Decoded>, legend: Legend): Generator<string> {
  let gap = '';
  for (const one of decoded) {
    let heading = headingOf(one);
    for (const [, frame] of one.frames) {
      yield `${gap}${heading && `${heading}\n`}${textReport(frame, legend)}\n`;
      [gap, heading] = ['\n', ''];
    }
  }
}

function* reportsOf(decoded: Iterable<Decoded>, legend: Legend): Generator<object> {
  for (const { frames, number } of decoded) for (const [, frame] of frames) yield jsonReport(frame, legend, number);
}

function* asJson(items: Iterable<object>): Generator<string> {
  let before = '[';
  for (const item of items) {
    yield `${before}\n  ${JSON.stringify(item)}`;
    before = ',';
  }
  yield before === '[' ? '[]\n' : '\n]\n';
}

function asCounts(decoded: Iterable<Decoded>, isJson: boolean): Iterable<string> {
  const counts = new FrameCounts();
  for (const { frames } of decoded) for (const [, { label }] of frames) counts.add(label);
  const rows = counts.list();
  if (isJson) return asJson(rows);
  const width = String(rows[0]?.frames).length;
  return rows.map(
    ({ frames, from, name }) => `${String(frames).padStart(width)}  ${from ? `${from}  ` : ''}${printable(name)}\n`,
  );
}

function* asSaved(decoded: Iterable<Decoded>): Generator<string> {
  for (const { capture, frames } of decoded)
    yield* savedLines(
      capture,
      Array.from(frames, ([index]) => index),
    );
}

/** A large capture's report does not fit in one string. */
async function print(texts: Iterable<string>): Promise<void> {
  function* chunks(): Generator<string> {
    let chunk = '';
    for (const text of texts) {
      if ((chunk += text).length < CHUNK_CHARACTERS) continue;
      yield chunk;
      chunk = '';
    }
    yield chunk;
  }
  await pipeline(Readable.from(chunks()), process.stdout, { end: false }).catch((error: unknown) => {
    // `| head` has seen enough.
    if (!(error instanceof Error && 'code' in error && error.code === 'EPIPE')) throw error;
  });
}

async function loadDecipher(options: DecodeFlags): Promise<CaptureOptions['decipher']> {
  const path = options.decipher;
  const module = path === undefined ? undefined : await runScript(path, options);
  try {
    return module && decipherIn(module);
  } catch (error) {
    throw invalid(`${path}: ${messageOf(error)}`);
  }
}

/** Prints the frames. It gives a sentence on the damage among them, if there is any. */
async function printFrames(chosen: Numbered[], options: DecodeFlags): Promise<string | undefined> {
  if (!options.catalog) throw invalid('Give a catalog, or sources to build one from, with --catalog.');
  const catalog = await loadCatalog(options.catalog, options);
  const legend = await loadLegend(options);
  const filter = parseFilter(options.find ?? '', legend);
  const decipher = await loadDecipher(options);
  let [firstDamage, damages] = ['', 0];

  function* framesOf(capture: Capture, number: number | undefined): Generator<[number, ReadFrame]> {
    const reader = new FrameReader(capture, catalog);
    for (let index = 0; index < capture.length; index++) {
      const read = reader.read(index);
      const { problem, offset, from } = read.frame;
      if (problem && damages++ === 0) {
        firstDamage = `At byte ${offset}${from ? ` from the ${from}` : ''}${number ? ` in connection ${number}` : ''}: ${problem}`;
      }
      if (filter?.(read.label, () => read) ?? true) yield [index, read];
    }
  }
  function* decoded(): Generator<Decoded> {
    for (const one of chosen) {
      const capture = new Capture(one.conversation, catalog, { ...options, decipher });
      yield { ...one, capture, frames: framesOf(capture, one.number) };
    }
  }

  if (options.count) await print(asCounts(decoded(), Boolean(options.json)));
  else if (options.save) await print(asSaved(decoded()));
  else await print(options.json ? asJson(reportsOf(decoded(), legend)) : asText(decoded(), legend));
  if (damages === 0) return undefined;
  return damages > 1 ? `${firstDamage} There is damage in ${counted(damages - 1, 'more place')}.` : firstDamage;
}

async function decode(words: string[], options: DecodeFlags): Promise<void> {
  const file = await inputOf(words, options.file);
  const chosen = chosenIn(file, options);
  const problems = [file.problem];
  if (!options.list) problems.push(await printFrames(chosen, options));
  else if (!options.json) await print(chosen.map(headingOf));
  else await print(asJson(chosen.map(({ number, conversation }) => ({ connection: number, ...conversation.tcp }))));
  if (problems.some(Boolean)) throw new RealmgateError('packet', problems.filter(Boolean).join(' '));
}

export function decodeCommand(): Command {
  const command = new Command('decode')
    .description('show the fields of captured frames')
    .argument('[hex...]', 'frames in hex, or a hex dump (default: standard input)')
    .option('-c, --catalog <path>', 'a catalog, or sources to build one from (repeatable)', collect)
    .option('-f, --file <file>', 'read a capture: pcap, pcapng, hex, raw bytes or saved frames')
    .option('--list', "list a pcap file's TCP connections")
    .option('--connection <number>', 'decode only this one of them')
    .addOption(new Option('--from <side>', 'who sent bytes that do not tell').choices(['client', 'server']))
    .option('--swap', 'take the client for the server, and the server for the client')
    .addOption(new Option('--framing <name>', 'how to cut frames (default: by the bytes)').choices(CAPTURE_FRAMINGS))
    .option('--decipher <file>', 'a TypeScript or JavaScript module that exports decipher')
    .option('--find <query>', 'keep only some frames, as in "from:server not Scene" or "Price>100"')
    .option('--count', 'print how many frames there are of each packet')
    .addOption(new Option('--save', 'print the frames as a file that can be opened again').conflicts(['count', 'json']))
    .option('--json', 'print an array with one { name, fields: [{ name, value }] } a frame');
  return withLegendOptions(command).action(decode);
}
