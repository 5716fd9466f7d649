import { callFrame, callKeyOf, encodeDecline, numberCall, type Call } from '../packets/index.js';
import type { ThrottledLog } from '../plugins/index.js';
import { isDeclined, messageOf, RealmgateError, type Declined } from '../wire/index.js';
import type { Answer, CallReceiver } from './game.js';
import type { LiveSession } from './session.js';

type AnyCall = Call<never, unknown, unknown>;

const INTERNAL = { code: 'internal', message: 'Something went wrong on the server.' };
const FORBIDDEN = { code: 'forbidden', message: 'The server did not take this call.' };

/** One call that has arrived. Whatever happens, it sends at most one answer. */
class IncomingCall {
  readonly #session: LiveSession;
  readonly #key: number;
  readonly #id: number;
  #isAnswered = false;

  constructor(frame: Uint8Array, session: LiveSession) {
    this.#session = session;
    this.#key = callFrame.key(frame);
    this.#id = callFrame.id(frame);
  }

  /** Runs a handler and sends its outcome. An error that is no `Declined` is thrown on, for its plugin to be charged. */
  run(call: AnyCall, handler: () => unknown): Promise<void> | undefined {
    let result: unknown;
    try {
      result = handler();
    } catch (error) {
      return void this.#fail(error);
    }
    if (!(result instanceof Promise)) return void this.#reply(call, result);
    return result.then(
      (value) => this.#reply(call, value),
      (error: unknown) => this.#fail(error),
    );
  }

  decline({ code, message }: Pick<Declined, 'code' | 'message'>): void {
    if (!this.#isAnswered) this.#send(encodeDecline(this.#key, this.#id, { code, message }));
  }

  #reply(call: AnyCall, value: unknown): void {
    if (isDeclined(value)) return this.decline(value);
    if (!this.#isAnswered) this.#send(numberCall(call.reply.encode(value), this.#id));
  }

  #fail(error: unknown): void {
    if (isDeclined(error)) return this.decline(error);
    this.decline(INTERNAL);
    throw error;
  }

  #send(frame: Uint8Array): void {
    this.#isAnswered = true;
    this.#session.channel.protocol.out.address?.(frame, this.#session.id);
    this.#session.post(frame);
  }
}

/** The handlers of calls. Each request that can be told from junk gets exactly one answer. */
export class Calls {
  readonly #byKey = new Map<number, { call: AnyCall; receiver: CallReceiver<unknown, unknown> }>();
  /** How many of each session's calls wait for an async handler. */
  readonly #inFlight = new WeakMap<LiveSession, { count: number }>();
  readonly #mostInFlight: number;
  readonly #warn: ThrottledLog;

  constructor(mostInFlight: number, warn: ThrottledLog) {
    this.#mostInFlight = mostInFlight;
    this.#warn = warn;
  }

  /** The receiver must not throw, and its promise must not reject. */
  add<Request, Reply>(call: Call<never, Request, Reply>, receiver: CallReceiver<Request, Reply>): () => void;
  add(call: AnyCall, receiver: CallReceiver<unknown, unknown>): () => void {
    const { name, tag, subject } = call.description;
    const key = callKeyOf(call.description);
    const other = this.#byKey.get(key)?.call.name;
    if (other === name) throw new RealmgateError('conflict', `${name} has a handler already, and a call has only one.`);
    if (other !== undefined)
      throw new RealmgateError(
        'conflict',
        `The calls ${name} and ${other} both have tag ${tag} and subject ${subject}.`,
      );
    this.#byKey.set(key, { call, receiver });
    return () => this.#byKey.delete(key);
  }

  /** Takes a request. `isAllowed` is false if a frame hook has dropped it. */
  receive(frame: Uint8Array, session: LiveSession, isAllowed: boolean): void {
    const { framings } = session.channel;
    if (framings.out !== 'darkrift')
      return this.#report(
        session,
        'Dropped a call',
        `The channel writes ${framings.out}, which cannot carry an answer.`,
      );
    if (!callFrame.hasHeader(frame)) return this.#report(session, 'Dropped a call', 'It is too short to have an id.');
    const incoming = new IncomingCall(frame, session);
    if (!isAllowed) return incoming.decline(FORBIDDEN);

    const handled = this.#byKey.get(callFrame.key(frame));
    if (!handled) {
      const { tag, subject } = callFrame.address(frame);
      const message = `The server has no handler for the call with tag ${tag} and subject ${subject}.`;
      return incoming.decline({ code: 'not_found', message });
    }
    if ((this.#inFlight.get(session)?.count ?? 0) >= this.#mostInFlight)
      return incoming.decline({ code: 'limit', message: `${this.#mostInFlight} of your calls wait for an answer.` });

    const { call, receiver } = handled;
    let request: unknown;
    try {
      request = call.request.decode(frame);
    } catch (error) {
      this.#report(session, 'Declined an unreadable call', messageOf(error));
      return incoming.decline({ code: 'packet', message: messageOf(error) });
    }
    const answer: Answer<unknown> = (handler) => incoming.run(call, handler);
    const result = receiver(request, session, answer);
    // A call that has no answer by now never will, as when its reply did not fit.
    if (result instanceof Promise) this.#waitFor(result, incoming, session);
    else incoming.decline(INTERNAL);
  }

  #waitFor(result: Promise<unknown>, incoming: IncomingCall, session: LiveSession): void {
    const inFlight = this.#inFlight.get(session) ?? { count: 0 };
    if (inFlight.count++ === 0) this.#inFlight.set(session, inFlight);
    session.waitFor(
      result.then(() => {
        inFlight.count--;
        incoming.decline(INTERNAL);
      }),
    );
  }

  #report(session: LiveSession, what: string, cause: string): void {
    this.#warn({ channel: session.channel.id, session: session.key, cause }, what);
  }
}
