import type { Route } from '../http/index.js';
import { coverageOf, type Operation, type Operations } from '../plugins/index.js';
import { RealmgateError } from '../wire/index.js';
import type { Guard } from './guard.js';

/** An operation as a REST route: its input is the query, the body and the path's parameters together. */
export function routeOf(operation: Operation, operations: Operations, guard: Guard): Route {
  const [method = '', url = ''] = operation.route.split(' ');
  return {
    method,
    url,
    bodyLimit: operation.bodyLimit,
    async handler({ query, body = {}, params, raw }, reply) {
      if (typeof body !== 'object' || Array.isArray(body))
        throw new RealmgateError('invalid', 'The body is not a JSON object.');
      // The path's parameters win, and also come first, so that an audit line which is cut short still has them.
      const input: unknown = Object.assign({}, params, query, body, params);
      const output = await operations.run(operation, input, guard.nameOf(raw));
      // JSON has no place for this in a list.
      const { unreachable } = coverageOf(output);
      if (unreachable) reply.header('realmgate-unreachable', unreachable.join(', '));
      return reply.header('cache-control', 'no-store').send(output);
    },
  };
}
