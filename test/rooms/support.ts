import { onTestFinished } from 'vitest';
import { Rooms } from 'realmgate';
import { Client } from 'realmgate/client';
import { plugin } from '../support/gate.js';

export const arena = (extra = {}) => ({
  kind: 'arena',
  host: 'Aurora',
  max_connections: 4,
  empty_seconds: 0,
  joinable: true,
  relay: true,
  ...extra,
});

/** A plugin whose `init` is given `Rooms`, and then its context. */
export const withRooms = (init) => plugin((context) => init(context.use(Rooms), context));

/** Asks for a ticket with exactly these fields. */
export const ask = async (gate, request, headers) => (await gate.http('POST', '/lobby/tickets', request, headers)).body;

/** The same as a new guest, unless the request has a token. */
export const askAsGuest = async (gate, request) => ask(gate, { token: (await guest(gate)).token, ...request });

export const roomsOf = (gate) => gate.admin.listRooms();
export const countsOf = async (gate) => (await roomsOf(gate)).map(({ connections }) => connections);

export const guest = async (gate) => (await gate.http('POST', '/lobby/guests', {})).body;

export function client(gate, options = {}, token?) {
  const made = Object.assign(new Client(gate.url, { retrySeconds: 0, ...options }), { token });
  onTestFinished(() => made.close());
  return made;
}
