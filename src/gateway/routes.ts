import type { FastifyReply } from 'fastify';
import { failureOf, NotServing, reject, type Http, type Route } from '../http/index.js';
import { TOO_FAST } from '../net/index.js';
import type { Refusal, RefusalReason } from '../wire/index.js';
import { FRONT_PAGE } from './front-page.js';
import { directionsTo, positionOf, STOPPING, type Joining } from './joining.js';
import { malformed, parseJoinRequest, REQUEST_BYTES } from './requests.js';

const STATUS: Record<RefusalReason, number> = {
  request: 400,
  auth: 401,
  banned: 403,
  rule: 403,
  version: 403,
  full: 409,
  ticket: 410,
  limit: 429,
  unavailable: 503,
};

/** The lobby without Socket.IO. */
export function addRoutes(http: Http, joining: Joining, countConnections: () => number): void {
  const { directory, admission } = joining;

  function turnAway(reply: FastifyReply, refusal: Refusal): FastifyReply {
    admission.countRefusal(refusal);
    // A plugin written in JavaScript may give a reason of its own.
    return reply.code(Object.hasOwn(STATUS, refusal.reason) ? STATUS[refusal.reason] : 403).send(refusal);
  }

  http.route({
    method: 'GET',
    url: '/',
    handler({ headers }, reply) {
      reply.header('vary', 'Accept, Origin');
      if (!headers.accept?.includes('text/html')) return reply.send({ connections: countConnections() });
      return reply.type('text/html; charset=utf-8').send(FRONT_PAGE);
    },
  });

  http.route({
    method: 'GET',
    url: '/lobby/servers',
    handler: ({ raw }, reply) =>
      reply
        .type('application/json')
        .header('cache-control', 'no-cache')
        .send(directory.listText(http.callerOf(raw).name)),
  });

  const posted: Pick<Route, 'method' | 'bodyLimit' | 'errorHandler'> = {
    method: 'POST',
    bodyLimit: REQUEST_BYTES,
    errorHandler(error, _, reply) {
      const { code, message } = failureOf(error);
      if (code === 'internal') throw error;
      void turnAway(reply, code === 'limit' ? TOO_FAST : malformed(message));
    },
  };

  http.route({
    ...posted,
    url: '/lobby/tickets',
    async handler({ body, raw }, reply) {
      const caller = http.callerOf(raw);
      const parsed = parseJoinRequest(body);
      if (!('request' in parsed)) return turnAway(reply, parsed);
      const offer = await joining.apply({ ...parsed.request, via: 'tcp' }, caller);
      if (offer === STOPPING) return reject(reply.hijack().raw, new NotServing(STOPPING.message));
      if (offer.status === 0) return turnAway(reply, offer);
      // Nobody is left to use a fresh ticket or place. One that was asked about again may be asked about once more.
      if (raw.socket.destroyed && parsed.request.ticket === undefined) joining.release(offer);
      reply.header('cache-control', 'no-store');
      const position = positionOf(offer);
      return position ? reply.code(202).send({ status: 2, ...position }) : reply.send(directionsTo(offer, caller));
    },
  });

  http.route({
    ...posted,
    url: '/lobby/leave',
    handler({ body }, reply) {
      const parsed = parseJoinRequest(body);
      if (!('request' in parsed)) return turnAway(reply, parsed);
      const { channel: id, ticket } = parsed.request;
      if (id === undefined || ticket === undefined) return turnAway(reply, malformed('it needs channel and ticket.'));
      const channel = directory.channel(id);
      if (channel) admission.release(channel, ticket, true);
      // The same for a ticket that is gone already, so that it is safe to repeat.
      return reply.send({ status: 1 });
    },
  });
}
