import type { FastifyReply } from 'fastify';
import { failureOf, NotServing, reject, type Http, type Route } from '../http/index.js';
import { TOO_FAST } from '../net/index.js';
import { malformed, ROOMS_PATH, type Refusal, type RefusalReason } from '../wire/index.js';
import { frontPage } from './front-page.js';
import { directionsTo, positionOf, STOPPING, type JoinRouter } from './join-router.js';
import type { Pages } from './pages.js';
import { parseJoinRequest, REQUEST_BYTES, roomQueryIn } from './requests.js';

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
export function addRoutes(
  http: Http,
  router: JoinRouter,
  pages: Pages,
  countConnections: () => number,
  isLeaving: () => boolean,
): void {
  const { directory, admission } = router;

  function sendRefusal(reply: FastifyReply, refusal: Refusal): FastifyReply {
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
      return reply.type('text/html; charset=utf-8').send(frontPage(pages.list()));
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
    method: 'GET',
    url: `/${ROOMS_PATH}*`,
    async handler({ url }, reply) {
      const query = roomQueryIn(url);
      if ('status' in query) return sendRefusal(reply, query);
      return reply
        .type('application/json')
        .header('cache-control', 'no-cache')
        .send(await router.rooms.listText(query));
    },
  });

  const posted: Pick<Route, 'method' | 'bodyLimit' | 'errorHandler'> = {
    method: 'POST',
    bodyLimit: REQUEST_BYTES,
    errorHandler(error, _, reply) {
      const { code, message } = failureOf(error);
      if (code === 'internal') throw error;
      void sendRefusal(reply, code === 'limit' ? TOO_FAST : malformed(message));
    },
  };

  http.route({
    ...posted,
    url: '/lobby/tickets',
    async handler({ body, raw }, reply) {
      const caller = http.callerOf(raw);
      const parsed = parseJoinRequest(body);
      if (!('request' in parsed)) return sendRefusal(reply, parsed);
      const { request } = parsed;
      const { channel, ticket } = request;
      if (channel !== undefined && ticket !== undefined)
        reply.raw.once('close', () => reply.raw.writableFinished || router.pause(channel, ticket));
      const reservation = await router.reserve({ ...request, via: request.via ?? 'tcp' }, caller);
      // A poll may have begun before this process was told to go, and must not keep its client's connection here.
      if (isLeaving()) reply.raw.shouldKeepAlive = false;
      if (reservation === STOPPING) return reject(reply.hijack().raw, new NotServing(STOPPING.message));
      if (reservation.status === 0) return sendRefusal(reply, reservation);
      // The client has gone, and never learnt of a new ticket. One that it named itself stays, as it may ask again.
      if (raw.socket.destroyed && ticket === undefined) router.release(reservation);
      reply.header('cache-control', 'no-store');
      const position = positionOf(reservation);
      if (position) return reply.code(202).send({ status: 2, ...position });
      return reply.send(directionsTo(reservation, request, caller, () => http.gatewayUrlOf(raw)));
    },
  });

  http.route({
    ...posted,
    url: '/lobby/leave',
    handler({ body }, reply) {
      const parsed = parseJoinRequest(body);
      if (!('request' in parsed)) return sendRefusal(reply, parsed);
      const { channel: id, ticket } = parsed.request;
      if (id === undefined || ticket === undefined)
        return sendRefusal(reply, malformed('it needs channel and ticket.'));
      const channel = router.channel(id);
      if (channel) router.release({ channel, ticket }, true);
      // The same for a ticket that is gone already, so that it is safe to repeat.
      return reply.send({ status: 1 });
    },
  });
}
