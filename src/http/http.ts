import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Duplex } from 'node:stream';
import type { RouteOptions } from 'fastify';
import { defineService } from '../plugins/index.js';
import type { Caller } from './callers.js';

/** A Fastify route. */
export interface Route extends Pick<
  RouteOptions,
  'method' | 'url' | 'handler' | 'onRequest' | 'errorHandler' | 'bodyLimit'
> {
  /** Served on `listen.admin` in place of the public port, where that is set. It adds no check of its own. */
  forAdmin?: boolean;
  /** Not counted against the caller's `limits.requests_per_second`. */
  unlimited?: boolean;
}

/** Takes over every request and upgrade under a path, ahead of Fastify. */
export interface Mount {
  request?(request: IncomingMessage, response: ServerResponse, caller: Caller): void;
  upgrade?(request: IncomingMessage, socket: Duplex, head: Buffer, caller: Caller): void;
  /** @internal Its upgrades do not wait for the start. */
  duringStart?: boolean;
}

/** @internal A request to a path that `Http.post` serves. */
export interface Post {
  /** Missing if it is over the limit. */
  body: string | undefined;
  response: ServerResponse;
  caller: Caller;
}

/** The gateway's web server, to which a plugin can add routes and files. */
export interface Http {
  /** Where the server listens, with the real port. */
  readonly url: string;
  /** The same as `url`, unless `listen.admin` is set. */
  readonly adminUrl: string;
  /** @internal In a worker: the address on loopback at which the other workers reach this one. */
  readonly privateUrl: string | undefined;
  /** Adds a route. The returned function takes it away before the plugin unloads. */
  route(route: Route): () => void;
  /** Serves a folder's files under a path such as `/demo/`. Its pages may load nothing from other sites. */
  files(prefix: string, folder: string, options?: Pick<Route, 'forAdmin'>): void;
  /** Takes over every request and upgrade under a path. */
  mount(prefix: string, mount: Mount): void;
  /** @internal Serves POSTs to one path ahead of Fastify, whose steps would add a tenth to the cost of a join. */
  post(path: string, bodyBytes: number, handler: (post: Post) => void | Promise<void>): void;
  /** @internal Gives an upgrade to the worker in which a process runs, as `Workers.give` does. Says whether it has. */
  giveUpgrade(process: string, request: IncomingMessage, head: Buffer): boolean;
  /** @internal If a process runs in another worker, passes a request or an upgrade on to it. Says whether it has. */
  forward(process: string, request: IncomingMessage, answer: ServerResponse | Duplex): boolean;
  /** Who sent a request, through any trusted proxy. */
  callerOf(request: IncomingMessage): Caller;
  /** The URL by which this request's client reached the gateway, through any trusted proxy. It ends in a slash. */
  gatewayUrlOf(request: IncomingMessage): string;
  /** Counts one request against the caller's rate, or says that it is over. */
  allow(caller: Caller): boolean;
}

export const Http = defineService<Http>('http');
