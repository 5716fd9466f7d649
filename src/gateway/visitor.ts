import type { Socket } from 'socket.io';
import { heldLimitOf } from '../admission/index.js';
import type { Caller } from '../http/index.js';
import { TOO_FAST } from '../net/index.js';
import { messageOf, refuse } from '../wire/index.js';
import type { Joining } from './joining.js';
import type { Line } from './line.js';
import { Encoded } from './parser.js';
import { malformed, readRequest } from './requests.js';
import { Seating } from './seating.js';
import type { GatewayLimits } from './settings.js';
import type { Watcher, Watchers } from './watchers.js';

/** What all visitors share. */
export interface Hall {
  limits: GatewayLimits;
  joining: Joining;
  watchers: Watchers;
  /** Plugins' events. */
  handlers: Map<string, Responder>;
  allow(caller: Caller): boolean;
}

type Answer = (answer: unknown) => void;
/** A plugin's handler of an event. It answers once, and never throws. */
export type Responder = (request: unknown, caller: Caller, answer: Answer) => void;

export const EVENTS = ['packet', 'get_active_servers', 'watch_servers', 'authenticate_client', 'leave_channel'];

const isAnswer = (value: unknown): value is Answer => typeof value === 'function';

/** Answers the events of one Socket.IO socket. */
export class Visitor implements Watcher {
  readonly #socket: Socket;
  readonly #line: Line;
  readonly #caller: Caller;
  readonly #hall: Hall;
  readonly #seating: Seating;

  constructor(socket: Socket, line: Line, caller: Caller, hall: Hall) {
    this.#socket = socket;
    this.#line = line;
    this.#caller = caller;
    this.#hall = hall;
    this.#seating = new Seating(socket, line, caller, hall.joining, heldLimitOf(hall.limits));
    socket.onAny((event: unknown, ...args: unknown[]) => {
      const [first] = args;
      if (event !== 'packet') this.#request(String(event), isAnswer(first) ? undefined : first, args.find(isAnswer));
      else if (first instanceof Uint8Array) this.#seating.seat?.receive(first);
    });
    // A ticket and a place in a queue outlive the socket.
    socket.on('disconnect', () => {
      hall.watchers.delete(this);
      this.#seating.seat?.end('dropped');
    });
  }

  get backlog(): number {
    return this.#line.backlog;
  }

  pushList(): number {
    const list = this.#list();
    this.#socket.emit('get_active_servers', list);
    return list.json.length;
  }

  #list(): Encoded {
    return new Encoded(this.#hall.joining.directory.listText(this.#caller.name));
  }

  #request(event: string, sent: unknown, ack: Answer | undefined): void {
    const answer: Answer = ack ?? ((value) => this.#socket.emit(event, value));
    if (!this.#hall.allow(this.#caller)) {
      this.#line.strike('refusedRequest');
      if (event === 'authenticate_client') return this.#seating.refuse(TOO_FAST, answer);
      this.#socket.emit('server_error', { message: TOO_FAST.message, code: 429 });
      return ack?.(TOO_FAST);
    }
    if (event === 'get_active_servers') return answer(this.#list());
    if (event === 'watch_servers') {
      this.#hall.watchers.add(this);
      this.pushList();
      return ack?.(this.#list());
    }
    if (event === 'leave_channel') {
      this.#seating.leave();
      return answer({ status: 1 });
    }
    const handler = this.#hall.handlers.get(event);
    if (!handler && event !== 'authenticate_client') return ack?.(refuse('request', 'There is no such event.'));
    let request: unknown;
    try {
      request = readRequest(sent, this.#socket.conn.protocol === 3);
    } catch (error) {
      return this.#seating.refuse(malformed(messageOf(error)), answer);
    }
    if (!handler) return void this.#seating.join(request, answer);
    handler(request, this.#caller, (value) => (value === undefined ? ack?.(null) : answer(value)));
  }
}
