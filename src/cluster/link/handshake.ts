// A link is an HTTP upgrade and then TLS with a pre-shared key. So both ends prove the key without sending it, a
// recording of the proof is worth nothing, and whoever sits between them can neither read nor change what follows.
import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { request as httpRequest, type IncomingMessage } from 'node:http';
import { request as httpsRequest } from 'node:https';
import type { Duplex } from 'node:stream';
import { connect, createServer, type TLSSocket } from 'node:tls';
import { reject } from '../../http/index.js';
import { ERROR_STATUS, RealmgateError } from '../../wire/index.js';

export const LINK_PATH = '/cluster/link/';
/** Its number rises when processes of two versions could no longer understand each other. */
const PROTOCOL = 'realmgate-link/2';
const HANDSHAKE_MS = 4000;
/** Under TLS 1.3 a certificate could stand in for the key. This suite has no place for one. */
const SUITE = { ciphers: 'ECDHE-PSK-CHACHA20-POLY1305', maxVersion: 'TLSv1.2' } as const;

/** Nothing listens at an address, or another process does. */
export const provesAbsence = (error: unknown): boolean =>
  error instanceof Error && 'code' in error && (error.code === 'ECONNREFUSED' || error.code === 'conflict');

/** Both ends of the making of a link. */
export class Handshake {
  readonly #self: string;
  readonly #key: string;

  constructor(self: string, key: string) {
    this.#self = self;
    this.#key = key;
  }

  /** Resolves once whatever is at the address has proved to be that process. */
  async dial(address: string, process: string, stopping: AbortSignal): Promise<Duplex> {
    const socket = await upgrade(new URL(LINK_PATH + process, address), stopping);
    const pskCallback = () => ({ identity: this.#self, psk: this.#keyFor(this.#self, process) });
    const secure = connect({ ...SUITE, socket, pskCallback, checkServerIdentity: () => undefined });
    const giveUp = setTimeout(() => secure.destroy(new Error('it did not prove the key in time')), HANDSHAKE_MS);
    try {
      await once(secure, 'secureConnect', { signal: stopping });
      return secure;
    } catch (error) {
      secure.destroy();
      throw error;
    } finally {
      clearTimeout(giveUp);
    }
  }

  /** Gives a taker of upgrades, which calls `proved` for each caller that proves the key. */
  acceptor(
    proved: (process: string, socket: Duplex) => void,
    failed: (error: Error) => void,
  ): (request: IncomingMessage, socket: Duplex) => void {
    const callers = new WeakMap<TLSSocket, string>();
    const server = createServer({
      ...SUITE,
      handshakeTimeout: HANDSHAKE_MS,
      pskCallback: (socket, identity) => {
        callers.set(socket, identity);
        return this.#keyFor(identity, this.#self);
      },
    });
    server.on('secureConnection', (socket) => {
      const process = callers.get(socket);
      if (process === undefined) socket.destroy();
      else proved(process, socket);
    });
    server.on('tlsClientError', (error, socket) => {
      socket.destroy();
      // After a pause, this process finds calls that were given up long ago. They say nothing about the key.
      if (!('code' in error && error.code === 'ERR_TLS_HANDSHAKE_TIMEOUT')) failed(error);
    });
    return ({ url, headers }, socket) => {
      if (url !== LINK_PATH + this.#self)
        return reject(socket, new RealmgateError('conflict', 'Another process listens here.'));
      if (headers.upgrade !== PROTOCOL)
        return reject(socket, new RealmgateError('invalid', `This process speaks ${PROTOCOL}.`));
      socket.write(`HTTP/1.1 101 Switching Protocols\r\nconnection: upgrade\r\nupgrade: ${PROTOCOL}\r\n\r\n`);
      server.emit('connection', socket);
    };
  }

  /** Bound to both ends, so that a call cannot be passed on to another process or turned back on its caller. */
  #keyFor(caller: string, called: string): Buffer {
    return createHmac('sha256', this.#key).update(`${caller}>${called}`).digest();
  }
}

function upgrade(url: URL, signal: AbortSignal): Promise<Duplex> {
  return new Promise((resolve, fail) => {
    const request = (url.protocol === 'https:' ? httpsRequest : httpRequest)(url, {
      // Every listener knows this name.
      headers: { host: 'localhost', connection: 'upgrade', upgrade: PROTOCOL },
      // The certificate names what players reach, not this address. The key is the proof here.
      rejectUnauthorized: false,
      agent: false,
      timeout: HANDSHAKE_MS,
      signal,
    });
    request.on('upgrade', (_, socket) => resolve(socket.setTimeout(0).setNoDelay().on('error', fail)));
    request.on('response', ({ statusCode }) => {
      const code = statusCode === ERROR_STATUS.conflict ? 'conflict' : 'unavailable';
      const cause = code === 'conflict' ? 'another process listens there' : `it answered with status ${statusCode}`;
      request.destroy(new RealmgateError(code, cause));
    });
    request.on('timeout', () => request.destroy(new Error('it did not answer in time')));
    request.on('error', fail).end();
  });
}
