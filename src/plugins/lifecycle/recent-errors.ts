import { format } from 'node:util';
import type { Logger } from 'pino';
import { messageOf } from '../../wire/index.js';
import type { SourceMaps } from '../code/source-maps.js';

const MOST_KEPT = 100;
const LONGEST_TEXT = 4000;

/** A line that a plugin has logged as an error, with its repeats. */
export interface LoggedError {
  plugin: string;
  message: string;
  stack: string | null;
  /** How often it was logged. The log skips most of a flood. */
  count: number;
  /** When it was last logged. */
  at: string;
}

/** The last different errors in this process's log. */
export class RecentErrors {
  /** Oldest first. */
  readonly #errors = new Map<string, LoggedError>();
  readonly #maps: SourceMaps;

  constructor(maps: SourceMaps) {
    this.#maps = maps;
  }

  list(): LoggedError[] {
    return [...this.#errors.values()];
  }

  /** A plugin's own logger, whose errors are kept here too, even if the log itself is off. */
  loggerFor(plugin: string, parent: Logger): Logger {
    const log = parent.child({ plugin });
    const write = log.error;
    const add = (line: unknown[]) => this.#add(plugin, line);
    log.error = function (this: Logger, ...line: unknown[]) {
      Reflect.apply(write, this, line);
      add(line);
    };
    return log;
  }

  /** The line is pino's: perhaps an error or an object of details, and then a message. */
  #add(plugin: string, line: unknown[]): void {
    const details = line[0] instanceof Object ? line.shift() : undefined;
    const { err, cause }: { err?: unknown; cause?: unknown } =
      details instanceof Error ? { err: details } : { ...(details ?? {}) };
    const error = err ?? cause;
    this.#maps.restore(error);
    const [text, reason] = [
      format(...line),
      error instanceof Error || typeof error === 'string' ? messageOf(error) : '',
    ];
    const message = (text.includes(reason) ? text : [text, reason].filter(Boolean).join(': ')).slice(0, LONGEST_TEXT);
    const stack = (error instanceof Error && error.stack?.slice(0, LONGEST_TEXT)) || null;
    const key = JSON.stringify([plugin, message, stack]);
    const count = (this.#errors.get(key)?.count ?? 0) + 1;
    this.#errors.delete(key);
    this.#errors.set(key, { plugin, message, stack, count, at: new Date().toISOString() });
    const [oldest = ''] = this.#errors.keys();
    if (this.#errors.size > MOST_KEPT) this.#errors.delete(oldest);
  }
}
