import type { Serializable, SendHandle } from 'node:child_process';
import { messageOf, RealmgateError, type ErrorCode } from '../../wire/index.js';

type Calls<T> = { [Name in keyof T]: (input: never) => unknown };
type Input<Call> = Call extends (input: infer Value) => unknown ? Value : never;
type Output<Call> = Call extends (input: never) => infer Value ? Value : never;

/** A socket's handle is the second argument of a call that came with one. */
export type Handlers<T> = {
  [Name in keyof T]: (input: Input<T[Name]>, handle: SendHandle) => Output<T[Name]> | Promise<Output<T[Name]>>;
};

/** `process` in a worker, and a child process in the parent. */
interface Port extends NodeJS.EventEmitter {
  readonly connected: boolean;
  send?(message: Serializable, handle: SendHandle, options: undefined, done: (error: Error | null) => void): boolean;
}

/** A call that wants no answer has the number 0. */
type Call<T> = { call: keyof T; number: number; input: Input<T[keyof T]> };
type Answer = { answers: number; output?: unknown; error?: { code: ErrorCode; message: string } };

const GONE: Answer['error'] = { code: 'unavailable', message: 'The process has ended.' };
const CHECK_MS = 250;

/** Calls both ways over Node's channel between a parent and its child. */
export class Ipc<Theirs extends Calls<Theirs>, Ours extends Calls<Ours>> {
  /** Resolves when the other process has ended. */
  readonly gone: Promise<void>;
  readonly #port: Port;
  readonly #handlers: Handlers<Ours>;
  readonly #waiting = new Map<number, (answer: Omit<Answer, 'answers'>) => void>();
  #lastNumber = 0;

  constructor(port: Port, handlers: Handlers<Ours>) {
    this.#port = port;
    this.#handlers = handlers;
    // A plugin or a process manager may send messages of its own.
    port.on('message', (message: Call<Ours> | Answer | string | null, handle: SendHandle) => {
      if (typeof message !== 'object' || !message) return;
      if ('answers' in message) this.#waiting.get(message.answers)?.(message);
      else if (Object.hasOwn(handlers, message.call)) void this.#answer(message, handle);
    });
    this.gone = new Promise((resolve) => {
      const end = () => {
        clearInterval(check);
        this.#waiting.forEach((settle) => settle({ error: GONE }));
        resolve();
      };
      port.once('disconnect', end);
      // Node emits no `disconnect` if the other process dies before it has acknowledged a handle.
      const check = setInterval(() => port.connected || end(), CHECK_MS).unref();
    });
  }

  /** Rejects with the handler's error, or with `unavailable` if the other process has ended. */
  ask<Name extends keyof Theirs>(
    call: Name,
    input?: Input<Theirs[Name]>,
    handle?: SendHandle,
  ): Promise<Output<Theirs[Name]>>;
  ask(call: keyof Theirs, input?: unknown, handle?: SendHandle): Promise<unknown> {
    const number = ++this.#lastNumber;
    return new Promise((resolve, reject) => {
      this.#waiting.set(number, ({ output, error }) => {
        this.#waiting.delete(number);
        if (error) reject(new RealmgateError(error.code, error.message));
        else resolve(output);
      });
      this.#send({ call, number, input }, handle, () => this.#waiting.get(number)?.({ error: GONE }));
    });
  }

  tell<Name extends keyof Theirs>(call: Name, input?: Input<Theirs[Name]>): void {
    this.#send({ call, number: 0, input });
  }

  async #answer({ call, number, input }: Call<Ours>, handle: SendHandle): Promise<void> {
    try {
      const output = await this.#handlers[call](input, handle);
      if (number) this.#send({ answers: number, output });
    } catch (error) {
      const code = error instanceof RealmgateError ? error.code : 'unavailable';
      if (number) this.#send({ answers: number, error: { code, message: messageOf(error) } });
    }
  }

  #send(message: object, handle?: SendHandle, onFailure?: () => void): void {
    this.#port.send?.(message, handle, undefined, (error) => error && onFailure?.());
  }
}
