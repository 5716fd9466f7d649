import { messageOf, RealmgateError, type ErrorCode } from '../../wire/index.js';
import { Kind, nextNumber, type Link } from './link.js';

type Answer = { output?: unknown; error?: { code: ErrorCode; message: string } };

export interface Patience {
  seconds: number;
  /** Keeps waiting while the other process is silent. */
  throughSilence?: boolean;
}

/** Runs one call of another process. Its input is what the caller of that name sends. */
export type Responder = (input: never, link: Link) => unknown;

export const noAnswerFrom = (process: string): RealmgateError =>
  new RealmgateError('unavailable', `Process ${process} does not answer.`);

/** Questions and answers over one link. */
export class Calls {
  readonly #link: Link;
  readonly #waiting = new Map<number, Patience & { settle: (answer: Answer) => void }>();
  #last = 0;

  constructor(link: Link, responders: ReadonlyMap<string, Responder>) {
    this.#link = link;
    link.readJson(Kind.answer, (number, answer: Answer) => this.#waiting.get(number)?.settle(answer));
    link.readJson(Kind.call, (number, call: { name: string; input: never }) => {
      void this.#respond(number, responders.get(call.name), call.input);
    });
    link.on('silent', () => this.#waiting.forEach((call) => call.throughSilence ?? call.settle(this.#noAnswer)));
    link.on('close', () => this.#waiting.forEach((call) => call.settle(this.#noAnswer)));
  }

  /** Rejects with the responder's error, or with `unavailable`. */
  call<Output>(name: string, input: object, patience: Patience): Promise<Output>;
  call(name: string, input: object, patience: Patience): Promise<unknown> {
    return new Promise((resolve, reject) => {
      const link = this.#link;
      if (link.isClosed || (link.isSilent && !patience.throughSilence)) throw noAnswerFrom(link.process);
      const number = (this.#last = nextNumber(this.#last));
      link.sendJson(Kind.call, number, { name, input });
      // When it was this process that stalled, the answer is in the socket already: read that first.
      const timer = setTimeout(() => setImmediate(settle, this.#noAnswer), patience.seconds * 1000);
      const settle = ({ output, error }: Answer) => {
        clearTimeout(timer);
        this.#waiting.delete(number);
        if (error) reject(new RealmgateError(error.code, error.message));
        else resolve(output);
      };
      this.#waiting.set(number, { ...patience, settle });
    });
  }

  get #noAnswer(): Answer {
    return { error: noAnswerFrom(this.#link.process) };
  }

  async #respond(number: number, responder: Responder | undefined, input: never): Promise<void> {
    try {
      if (!responder) throw new RealmgateError('not_found', 'That process does not know this call.');
      this.#link.sendJson(Kind.answer, number, { output: await responder(input, this.#link) });
    } catch (error) {
      const code = error instanceof RealmgateError ? error.code : 'plugin';
      this.#link.sendJson(Kind.answer, number, { error: { code, message: messageOf(error) } });
    }
  }
}
