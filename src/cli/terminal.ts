import { existsSync, readFileSync } from 'node:fs';
import { clearLine, createInterface, cursorTo, type Interface } from 'node:readline';
import { messageOf } from '../wire/index.js';

/** A reader that has stopped, such as a hung log collector, loses lines past this and costs no more memory. */
const BACKLOG_BYTES = 4 * 1024 * 1024;

const ignore = () => undefined;

/** A shell suspends a background job that reads its terminal. Only Linux says whether this is one. */
export function isBackgroundJob(): boolean {
  if (!process.stdin.isTTY || !existsSync('/proc/self/stat')) return false;
  const [, , group, , , foreground] = readFileSync('/proc/self/stat', 'utf8')
    .replace(/^.*\) /s, '')
    .split(' ');
  return foreground !== '-1' && group !== foreground;
}

/** The standard streams: output above a prompt, and commands from it. Losing any of them harms nothing else. */
export class Terminal {
  #prompt?: Interface;

  constructor() {
    for (const stream of [process.stdout, process.stderr]) stream.off('error', ignore).on('error', ignore);
  }

  /** Keeps what is being typed. */
  readonly print = (text: string): void => {
    if (!process.stdout.writable || process.stdout.writableLength > BACKLOG_BYTES) return;
    if (this.#prompt) {
      cursorTo(process.stdout, 0);
      clearLine(process.stdout, 0);
    }
    process.stdout.write(text);
    this.#prompt?.prompt(true);
  };

  /** Runs each line in turn, until the input ends. Says whether all of them succeeded. */
  async takeCommands(
    run: (line: string) => Promise<string>,
    names: () => string[],
    onInterrupt: () => void,
  ): Promise<boolean> {
    const terminal = process.stdin.isTTY && process.stdout.isTTY;
    const completer = (start: string) => [names().filter((name) => name.startsWith(start)), start];
    const lines = createInterface({
      input: process.stdin,
      output: terminal ? process.stdout : undefined,
      terminal,
      completer,
    });
    // Once only: on a terminal that has gone, closing fails too, and is reported in the same way.
    lines.on('error', ignore).once('error', () => lines.close());
    lines.on('close', () => (this.#prompt = undefined));
    // While it reads keys, the terminal sends no signal. Nor can this process: on Windows that would kill it.
    lines.on('SIGINT', () => {
      lines.close();
      onInterrupt();
    });
    this.#prompt = terminal ? lines : undefined;
    this.#prompt?.prompt();
    let isAllWell = true;
    try {
      for await (const line of lines) {
        const output = await (line.trim() ? run(line) : Promise.resolve('')).catch((error: unknown) => {
          isAllWell = false;
          return messageOf(error);
        });
        this.print(output && `${output}\n`);
      }
    } catch {
      // An input that cannot be read has ended.
    }
    return isAllWell;
  }

  close(): void {
    this.#prompt?.close();
  }
}
