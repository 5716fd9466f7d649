import { checkLag, RealmgateError, type Lag } from '../wire/index.js';
import { darkriftChannel, type ClientProtocol } from './protocols.js';

/** The second argument of `new Client`. */
export interface ClientOptions {
  /** The game's version, sent with every join. */
  version?: string;
  /**
   * `socket.io` by default. The others take a ticket over HTTP: `websocket` then plays on the gateway's port, and `tcp`,
   * which needs Node, on the channel's own.
   */
  transport?: 'socket.io' | 'websocket' | 'tcp';
  /** With `tcp`: reach channels at this address, and not at the one that they advertise, as through a tunnel. */
  channelAddress?: string;
  /** How the channels talk: `darkriftChannel()`, the default, or `featherChannel()`. */
  protocol?: ClientProtocol;
  /** A connection that stays silent for this long is taken for dead. 10 by default. */
  timeoutSeconds?: number;
  /** How long to keep trying to join or resume. 30 by default. */
  retrySeconds?: number;
  /** How much may be sent that the server has not confirmed, before `send` throws. 512 KiB by default. */
  bufferBytes?: number;
  /** Makes the link to the channel worse, to test a game on. */
  lag?: Lag;
}

export type ClientSettings = ClientOptions &
  Required<Omit<ClientOptions, 'version' | 'channelAddress' | 'lag'>> & { url: URL };

export function settingsOf(address: string | URL, options: ClientOptions): ClientSettings {
  const { transport = 'socket.io', protocol = darkriftChannel() } = options;
  const { timeoutSeconds = 10, retrySeconds = 30, bufferBytes = 512 * 1024 } = options;
  const url = urlOf(address);
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:')
    invalid(`Expected the gateway's address, such as http://127.0.0.1:44500, but got "${String(address)}".`);
  if (!url.pathname.endsWith('/')) url.pathname += '/';
  if (!['socket.io', 'websocket', 'tcp'].includes(transport))
    invalid(`transport is "socket.io", "websocket" or "tcp", not "${transport}".`);
  if (transport === 'tcp' && !(typeof process === 'object' && 'getBuiltinModule' in process))
    invalid('The tcp transport needs Node 20.19 or later. In a browser, use websocket, or leave `transport` out.');
  if (!(timeoutSeconds > 0 && timeoutSeconds <= 86_400)) invalid('timeoutSeconds is above 0 and at most 86400.');
  if (!(retrySeconds >= 0)) invalid('retrySeconds is 0 or more.');
  if (!(bufferBytes > 0)) invalid('bufferBytes is above 0.');
  if (options.lag) checkLag(options.lag);
  return { ...options, url, transport, protocol, timeoutSeconds, retrySeconds, bufferBytes };
}

function urlOf(address: string | URL): URL | undefined {
  try {
    return new URL(address);
  } catch {
    return undefined;
  }
}

function invalid(message: string): never {
  throw new RealmgateError('invalid', message);
}
