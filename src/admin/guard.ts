import type { IncomingMessage } from 'node:http';
import type { onRequestHookHandler } from 'fastify';
import type { Http, Route } from '../http/index.js';
import { allows, type Access, type ThrottledLog } from '../plugins/index.js';
import { RealmgateError } from '../wire/index.js';
import type { Operator } from './named-tokens.js';

export const bearerOf = ({ headers }: IncomingMessage): string | undefined =>
  /^Bearer +(\S+)$/i.exec(headers.authorization ?? '')?.[1];

/** Stands before the routes that need a token, and knows who has sent each request. */
export class Guard {
  readonly #operators = new WeakMap<IncomingMessage, Operator>();
  readonly #http: Http;
  readonly #identify: (token: string) => Operator | undefined;
  readonly #warn: ThrottledLog;

  constructor(http: Http, identify: (token: string) => Operator | undefined, warn: ThrottledLog) {
    this.#http = http;
    this.#identify = identify;
    this.#warn = warn;
  }

  /** Adds a route for tokens with this access or more. The returned function takes it away. */
  route(route: Route, needed: Access, ...hooks: onRequestHookHandler[]): () => void {
    const authorize: onRequestHookHandler = ({ raw }, reply, done) => {
      const refusal = this.#refusalOf(raw, needed);
      if (refusal?.code === 'unauthorized') reply.header('www-authenticate', 'Bearer');
      done(refusal);
    };
    return this.#http.route({ ...route, forAdmin: true, unlimited: true, onRequest: [authorize, ...hooks] });
  }

  operatorOf(request: IncomingMessage): Operator | undefined {
    return this.#operators.get(request);
  }

  /** A request's sender as audit lines name them, such as `mira@203.0.113.7`. */
  nameOf(request: IncomingMessage): string {
    const [name, { address }] = [this.operatorOf(request)?.name, this.#http.callerOf(request)];
    return name ? `${name}@${address}` : address;
  }

  /** Only wrong tokens count against the caller's rate, so a flood of them never locks the operator out. */
  #refusalOf(request: IncomingMessage, needed: Access): RealmgateError | undefined {
    const token = bearerOf(request);
    const operator = token === undefined ? undefined : this.#identify(token);
    if (operator) {
      this.#operators.set(request, operator);
      if (allows(operator.access, needed)) return undefined;
      this.#warn({ by: this.nameOf(request), needed }, 'Refused a token that lacks the access');
      return new RealmgateError('forbidden', `This needs "${needed}" access, and your token has "${operator.access}".`);
    }
    const caller = this.#http.callerOf(request);
    if (token !== undefined) this.#warn({ address: caller.address }, 'Refused a wrong admin token');
    if (!this.#http.allow(caller)) return new RealmgateError('limit', 'Too many requests from your address.');
    return new RealmgateError('unauthorized', 'This needs the header "Authorization: Bearer <admin token>".');
  }
}
