// A link is an HTTP upgrade and then TLS with a pre-shared key. So both ends prove the key without sending it, a
// recording of the proof is worth nothing, and whoever sits between them can neither read nor change what follows.
// The key is made of both processes' own, which each writes to the store when it starts. A process that starts on a copy
// of the store is therefore unknown to the live ones, and cannot link to them.
import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { request as httpRequest, type IncomingMessage } from 'node:http';
import { request as httpsRequest } from 'node:https';
import type { Duplex } from 'node:stream';
import { connect, createServer } from 'node:tls';
import { reject } from '../../http/index.js';
import { ERROR_STATUS, RealmgateError } from '../../wire/index.js';

export const LINK_PATH = '/cluster/link/';
/** Its number rises when processes of two versions could no longer understand each other. */
const PROTOCOL = 'realmgate-link/2';
const CALLER_HEADER = 'realmgate-caller';
const HANDSHAKE_MS = 4000;
/** Under TLS 1.3 a certificate could stand in for the key. This suite has no place for one. */
const SUITE = { ciphers: 'ECDHE-PSK-CHACHA20-POLY1305', maxVersion: 'TLSv1.2' } as const;

/** Nothing listens at an address, or another process does, or one that uses another store. */
export const provesAbsence = (error: unknown): boolean =>
  error instanceof Error && 'code' in error && (error.code === 'ECONNREFUSED' || error.code === 'conflict');

interface ProcessKeys {
  readonly own: { id: string; key: string };
  /** Gives nothing for a process that is not in the store. */
  keyOf(process: string): Promise<string | undefined>;
}

const NOT_IN_STORE = 'The caller is not in the store of this process. It may run on a copy of that store.';

/** Bound to both ends, so that a call cannot be passed on to another process or turned back on its caller. */
const linkKey = (caller: string, called: string) => createHmac('sha256', called).update(caller).digest();

/** Both ends of the making of a link. */
export class Handshake {
  readonly #keys: ProcessKeys;

  constructor(keys: ProcessKeys) {
    this.#keys = keys;
  }

  /** Resolves once whatever is at the address has proved to be that process. */
  async dial(address: string, process: string, stopping: AbortSignal): Promise<Duplex> {
    const { own } = this.#keys;
    const key = await this.#keys.keyOf(process);
    if (key === undefined) throw new Error('it has no key in the store');
    const socket = await upgrade(new URL(LINK_PATH + process, address), own.id, stopping);
    const pskCallback = () => ({ identity: own.id, psk: linkKey(own.key, key) });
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

  /** Takes an upgrade, and calls `proved` if its caller proves the key. */
  async accept(
    { url, headers }: IncomingMessage,
    socket: Duplex,
    proved: (process: string, socket: Duplex) => void,
    failed: (error: Error) => void,
  ): Promise<void> {
    const { own } = this.#keys;
    const caller = headers[CALLER_HEADER];
    if (url !== LINK_PATH + own.id)
      return reject(socket, new RealmgateError('conflict', 'Another process listens here.'));
    if (headers.upgrade !== PROTOCOL || typeof caller !== 'string')
      return reject(socket, new RealmgateError('invalid', `This process speaks ${PROTOCOL}.`));
    const key = await this.#keys.keyOf(caller).catch(() => null);
    if (key === null) return reject(socket, new RealmgateError('unavailable', 'The store cannot say who is calling.'));
    if (key === undefined) {
      failed(new Error(NOT_IN_STORE));
      return reject(socket, new RealmgateError('conflict', NOT_IN_STORE));
    }
    if (socket.destroyed) return;

    const server = createServer({ ...SUITE, handshakeTimeout: HANDSHAKE_MS, pskCallback: () => linkKey(key, own.key) });
    server.on('secureConnection', (secure) => proved(caller, secure));
    server.on('tlsClientError', (error, secure) => {
      secure.destroy();
      // After a pause, this process finds calls that were given up long ago. They say nothing about the key.
      if (!('code' in error && error.code === 'ERR_TLS_HANDSHAKE_TIMEOUT')) failed(error);
    });
    socket.write(`HTTP/1.1 101 Switching Protocols\r\nconnection: upgrade\r\nupgrade: ${PROTOCOL}\r\n\r\n`);
    server.emit('connection', socket);
  }
}

function upgrade(url: URL, caller: string, signal: AbortSignal): Promise<Duplex> {
  return new Promise((resolve, fail) => {
    const request = (url.protocol === 'https:' ? httpsRequest : httpRequest)(url, {
      // Every listener knows this name.
      headers: { host: 'localhost', connection: 'upgrade', upgrade: PROTOCOL, [CALLER_HEADER]: caller },
      // The certificate names what players reach, not this address. The key is the proof here.
      rejectUnauthorized: false,
      agent: false,
      timeout: HANDSHAKE_MS,
      signal,
    });
    request.on('upgrade', (_, socket) => resolve(socket.setTimeout(0).setNoDelay().on('error', fail)));
    request.on('response', ({ statusCode }) => {
      const code = statusCode === ERROR_STATUS.conflict ? 'conflict' : 'unavailable';
      const cause =
        code === 'conflict' ? 'another process or service listens there' : `it answered with status ${statusCode}`;
      request.destroy(new RealmgateError(code, cause));
    });
    request.on('timeout', () => request.destroy(new Error('it did not answer in time')));
    request.on('error', fail).end();
  });
}
