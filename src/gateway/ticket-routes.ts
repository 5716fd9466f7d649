import type { ServerResponse } from 'node:http';
import { NotServing, reject, type Http, type Post } from '../http/index.js';
import { TOO_FAST } from '../net/index.js';
import { malformed, messageOf, type JoinRequest, type Refusal } from '../wire/index.js';
import { directionsTo, positionOf, STOPPING, type JoinRouter } from './join-router.js';
import { parseJoinRequest, readRequest, REQUEST_BYTES, statusOf, TOO_LARGE } from './requests.js';

/** Asking for a seat by HTTP, and giving it up. */
export function addTicketRoutes(http: Http, router: JoinRouter, isLeaving: () => boolean): void {
  function refuse(response: ServerResponse, refusal: Refusal): void {
    router.admission.countRefusal(refusal);
    if (refusal === TOO_FAST) response.setHeader('retry-after', 1);
    send(response, statusOf(refusal), refusal);
  }

  function requestIn({ body, caller }: Post): { request: JoinRequest } | Refusal {
    if (!http.allow(caller)) return TOO_FAST;
    if (body === undefined) return malformed(TOO_LARGE);
    try {
      return parseJoinRequest(readRequest(body));
    } catch (error) {
      return malformed(messageOf(error));
    }
  }

  http.post('/lobby/tickets', REQUEST_BYTES, async (post) => {
    const { response, caller } = post;
    const parsed = requestIn(post);
    if (!('request' in parsed)) return refuse(response, parsed);
    const { request } = parsed;
    const { channel, ticket } = request;
    if (channel !== undefined && ticket !== undefined)
      response.once('close', () => response.writableFinished || router.pause(channel, ticket));
    const reservation = await router.reserve({ ...request, via: request.via ?? 'tcp' }, caller);
    // A poll may have begun before this process was told to go, and must not keep its client's connection here.
    if (isLeaving()) response.shouldKeepAlive = false;
    if (reservation === STOPPING) return reject(response, new NotServing(STOPPING.message));
    if (reservation.status === 0) return refuse(response, reservation);
    // The client has gone, and never learnt of a new ticket. One that it named itself stays, as it may ask again.
    if (response.req.socket.destroyed && ticket === undefined) router.release(reservation);
    const position = positionOf(reservation);
    if (position) return send(response, 202, { status: 2, ...position });
    const gatewayUrl = () => http.gatewayUrlOf(response.req);
    send(response, 200, directionsTo(reservation, request, caller, gatewayUrl));
  });

  http.post('/lobby/leave', REQUEST_BYTES, (post) => {
    const { response } = post;
    const parsed = requestIn(post);
    if (!('request' in parsed)) return refuse(response, parsed);
    const { channel: id, ticket } = parsed.request;
    if (id === undefined || ticket === undefined) return refuse(response, malformed('it needs channel and ticket.'));
    const channel = router.channel(id);
    if (channel) router.release({ channel, ticket }, true);
    // The same for a ticket that is gone already, so that it is safe to repeat.
    send(response, 200, { status: 1 });
  });
}

function send(response: ServerResponse, status: number, answer: object): void {
  const body = JSON.stringify(answer);
  const headers = {
    'content-type': 'application/json; charset=utf-8',
    'content-length': Buffer.byteLength(body),
    'cache-control': 'no-store',
  };
  response.writeHead(status, headers).end(body);
}
