import type { Caller } from '../http/index.js';
import { TOO_MANY_CONNECTIONS, type AddressLimits, type Quota } from '../net/index.js';
import { RealmgateError } from '../wire/index.js';
import type { GatewayLimits } from './settings.js';

/** Caps the sockets of one kind, Socket.IO or plain WebSocket, in all and for each address. */
export class SocketLimits {
  isStopping = false;
  readonly #most: number;
  readonly #perAddress: Quota;
  #count = 0;

  constructor(addressLimits: AddressLimits, limits: GatewayLimits) {
    this.#most = limits.lobby_sockets;
    this.#perAddress = addressLimits.quota('connections_per_address', limits.connections_per_address);
  }

  /** Why the caller may not have one more, if it may not. */
  errorFor(caller: Caller): RealmgateError | undefined {
    if (this.isStopping) return new RealmgateError('unavailable', 'Realmgate is stopping.');
    if (this.#count >= this.#most) return new RealmgateError('unavailable', 'This gateway is full. Try again shortly.');
    return this.#perAddress.allows(caller) ? undefined : new RealmgateError('limit', TOO_MANY_CONNECTIONS.message);
  }

  add(caller: Caller, change: 1 | -1): void {
    this.#count += change;
    this.#perAddress.add(caller, change);
  }
}
