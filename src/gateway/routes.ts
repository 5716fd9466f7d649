import type { FastifyReply } from 'fastify';
import { failureOf, type Http } from '../http/index.js';
import { refuse, type Refusal, type RefusalReason } from '../wire/index.js';
import { FRONT_PAGE } from './front-page.js';
import { directionsTo, positionOf, type Joining } from './joining.js';
import { malformed, parseJoinRequest, REQUEST_BYTES } from './requests.js';

const STATUS: Record<RefusalReason, number> = {
  request: 400,
  auth: 401,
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
    admission.countRefusal(refusal.reason);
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

  http.route({
    method: 'POST',
    url: '/lobby/tickets',
    bodyLimit: REQUEST_BYTES,
    errorHandler(error, _, reply) {
      const { code, message } = failureOf(error);
      if (code === 'internal') throw error;
      void turnAway(reply, code === 'limit' ? refuse('limit', message) : malformed(message));
    },
    async handler({ body, raw }, reply) {
      const caller = http.callerOf(raw);
      const parsed = parseJoinRequest(body);
      if (!('request' in parsed)) return turnAway(reply, parsed);
      const offer = await joining.apply({ ...parsed.request, via: 'tcp' }, caller);
      if (offer.status === 0) return turnAway(reply, offer);
      const position = positionOf(offer);
      if (position) return reply.code(202).send({ status: 2, ...position });
      // Nobody is left to use a fresh ticket. One that was asked about again may be asked about once more.
      const isOrphan = raw.socket.destroyed && parsed.request.ticket === undefined;
      if (isOrphan && offer.ticket !== undefined) admission.release(offer.channel, offer.ticket);
      return reply.header('cache-control', 'no-store').send(directionsTo(offer, caller));
    },
  });
}
