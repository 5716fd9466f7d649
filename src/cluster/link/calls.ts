import { messageOf, RealmgateError, type ErrorCode } from '../../wire/index.js';
import { RecordKind, nextNumber, type ProcessLink } from './link.js';

type Answer = { output?: unknown; error?: { code: ErrorCode; message: string } };

export interface CallTimeout {
  seconds: number;
  /** Keeps waiting while the other process is silent. */
  throughSilence?: boolean;
}

/** Runs one call of another process. Its input is what the caller of that name sends. */
export type CallHandler = (input: never, link: ProcessLink) => unknown;

export const noAnswerFrom = (process: string): RealmgateError =>
  new RealmgateError('unavailable', `Process ${process} does not answer.`);

/** Questions and answers over one link. */
export class Calls {
  readonly #link: ProcessLink;
  readonly #waiting = new Map<number, CallTimeout & { settle: (answer: Answer) => void }>();
  #last = 0;

  constructor(link: ProcessLink, handlers: ReadonlyMap<string, CallHandler>) {
    this.#link = link;
    link.readJson(RecordKind.answer, (number, answer: Answer) => this.#waiting.get(number)?.settle(answer));
    link.readJson(RecordKind.call, (number, call: { name: string; input: never }) => {
      void this.#respond(number, handlers.get(call.name), call.input);
    });
    link.on('silent', () => this.#waiting.forEach((call) => call.throughSilence ?? call.settle(this.#noAnswer)));
    link.on('close', () => this.#waiting.forEach((call) => call.settle(this.#noAnswer)));
  }

  /** Rejects with the handler's error, or with `unavailable`. */
  call<Output>(name: string, input: object, timeout: CallTimeout): Promise<Output>;
  call(name: string, input: object, timeout: CallTimeout): Promise<unknown> {
    return new Promise((resolve, reject) => {
      const link = this.#link;
      if (link.isClosed || (link.isSilent && !timeout.throughSilence)) throw noAnswerFrom(link.process);
      const number = (this.#last = nextNumber(this.#last));
      link.sendJson(RecordKind.call, number, { name, input });
      // When it was this process that stalled, the answer is in the socket already: read that first.
      const timer = setTimeout(() => setImmediate(settle, this.#noAnswer), timeout.seconds * 1000);
      const settle = ({ output, error }: Answer) => {
        clearTimeout(timer);
        this.#waiting.delete(number);
        if (error) reject(new RealmgateError(error.code, error.message));
        else resolve(output);
      };
      this.#waiting.set(number, { ...timeout, settle });
    });
  }

  get #noAnswer(): Answer {
    return { error: noAnswerFrom(this.#link.process) };
  }

  async #respond(number: number, handler: CallHandler | undefined, input: never): Promise<void> {
    try {
      if (!handler) throw new RealmgateError('not_found', 'That process does not know this call.');
      this.#link.sendJson(RecordKind.answer, number, { output: await handler(input, this.#link) });
    } catch (error) {
      const code = error instanceof RealmgateError ? error.code : 'plugin';
      this.#link.sendJson(RecordKind.answer, number, { error: { code, message: messageOf(error) } });
    }
  }
}
