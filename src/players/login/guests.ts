import { createHmac, randomBytes, timingSafeEqual } from 'node:crypto';
import { Admission, type Identity } from '../../admission/index.js';
import { Http } from '../../http/index.js';
import { AddressLimits } from '../../net/index.js';
import type { Context } from '../../plugins/index.js';
import { META_TABLE, type Store } from '../../store/index.js';
import { RealmgateError } from '../../wire/index.js';

/** Starts the id of every guest, and of nobody else. A guest's token is the id, a dot and its signature. */
export const GUEST_PREFIX = 'guest:';
const KEY_ID = 'players.guest_key';

/** Issues and checks guest tokens. They are signed with one stored key, so issuing one stores nothing. */
export class Guests {
  readonly #store: Store;
  #key?: Promise<string>;

  constructor(store: Store) {
    this.#store = store;
  }

  async issue(): Promise<{ id: string; token: string }> {
    const id = GUEST_PREFIX + randomBytes(12).toString('hex');
    return { id, token: await this.#tokenOf(id) };
  }

  async verify(token: string): Promise<Identity | undefined> {
    const [id = ''] = token.split('.', 1);
    const [given, right] = [Buffer.from(token), Buffer.from(await this.#tokenOf(id))];
    return given.length === right.length && timingSafeEqual(given, right) ? { id, claims: {}, guest: true } : undefined;
  }

  async #tokenOf(id: string): Promise<string> {
    const key = await (this.#key ??= this.#fetchKey().catch((error: unknown) => {
      this.#key = undefined;
      throw error;
    }));
    return `${id}.${createHmac('sha256', key).update(id).digest('base64url')}`;
  }

  /** Whichever process first needs the key makes it. */
  async #fetchKey(): Promise<string> {
    const doc = { id: KEY_ID, key: randomBytes(32).toString('hex') };
    await this.#store.put(META_TABLE, [{ doc, expect: 'absent' }]);
    const key = (await this.#store.get(META_TABLE, KEY_ID))?.key;
    if (typeof key === 'string' && key) return key;
    throw new RealmgateError('data', `The document "${KEY_ID}" in ${META_TABLE} holds no key.`);
  }
}

export function addGuestRoute({ use }: Context, guests: Guests, perHour: number, areAllowed: () => boolean): void {
  const [http, admission] = [use(Http), use(Admission)];
  const rate = use(AddressLimits).rate('guests_per_hour', perHour / 3600, perHour);
  http.route({
    method: 'POST',
    url: '/lobby/guests',
    async handler({ raw }, reply) {
      if (perHour === 0 || !areAllowed()) throw new RealmgateError('forbidden', 'This game takes no guests.');
      const caller = http.callerOf(raw);
      const banned = admission.checkAddress(caller.address);
      if (banned) {
        admission.countRefusal(banned);
        return reply.code(403).send(banned);
      }
      if (!rate.take(caller)) throw new RealmgateError('limit', 'Your address has made too many guests.');
      return reply.header('cache-control', 'no-store').send(await guests.issue());
    },
  });
}
