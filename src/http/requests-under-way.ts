import type { ServerResponse } from 'node:http';
import type { onRequestHookHandler } from 'fastify';
import type { Scope } from '../plugins/index.js';
import { RealmgateError } from '../wire/index.js';

/** Counts a request as its plugin's work until it is answered, however that is done. Throws if it comes too late. */
export function takeRequest(scope: Scope, response: ServerResponse): void {
  if (scope.isFinishing) throw new RealmgateError('unavailable', 'Realmgate is stopping.');
  // A built-in answers with its promise, and a slow download of one of its pages must not hold up a stop.
  if (!scope.isBuiltIn && !response.closed) void scope.track(new Promise((resolve) => response.once('close', resolve)));
}

/** The same as a route's hook. */
export const takingRequests =
  (scope: Scope): onRequestHookHandler =>
  (_, { raw }, done) => {
    takeRequest(scope, raw);
    done();
  };
