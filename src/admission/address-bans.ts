import { z } from 'zod';
import { formatRange, parseRange, RangeTree } from '../net/index.js';
import { defineOperation, type Operations } from '../plugins/index.js';
import type { Store } from '../store/index.js';
import { ban, Bans, banTerms, type Ban } from './bans.js';

const address = z
  .string()
  .transform((text, context) => {
    const range = parseRange(text.trim());
    if (!range) context.addIssue('Expected an IP address, or a range such as 203.0.113.0/24 or 2001:db8::/48');
    return range ? formatRange(range) : text;
  })
  .describe('An address or a range. An IPv6 address with no length stands for its /64.');

const addressBan = z.object({ address: z.string(), ...ban.omit({ id: true }).shape });
const shown = ({ id, ...terms }: Ban) => ({ address: id, ...terms });

export const addressBanOperations = {
  banAddress: defineOperation({
    route: 'POST /admin/address-bans',
    access: 'moderate',
    commands: {
      banip: { usage: '<address> [message...]', help: 'Bans an address or a range, for good or for seconds=<n>' },
    },
    summary: 'Bans an address or a range, and ends its sessions, tickets and places in queues',
    input: z.strictObject({ address, ...banTerms }),
    output: addressBan,
  }),
  unbanAddress: defineOperation({
    route: 'DELETE /admin/address-bans/:address',
    access: 'moderate',
    commands: { unbanip: { usage: '<address>' } },
    summary: 'Lifts the ban on an address or a range',
    input: z.strictObject({ address }),
    output: addressBan,
  }),
  listAddressBans: defineOperation({
    route: 'GET /admin/address-bans',
    commands: { ipbans: {} },
    summary: 'Lists the bans of addresses and ranges that are in force',
    input: z.strictObject({}),
    output: z.array(addressBan),
  }),
};

const endOf = ({ until }: Ban) => (until === null ? Infinity : Date.parse(until));

/** The addresses and ranges that are kept out of every channel of the service. */
export class AddressBans {
  readonly #bans: Bans;
  /** Every range that has been banned since the start. `#bans` says which still are. */
  readonly #ranges = new RangeTree();

  constructor(store: Store) {
    this.#bans = new Bans(store, 'admission.ban:');
  }

  /** Resolves once all of them are here. */
  follow(signal: AbortSignal, onAdded: () => void): Promise<void> {
    return this.#bans.follow(signal, (ids) => {
      for (const id of ids) {
        const range = parseRange(id);
        if (range) this.#ranges.add(range, id);
      }
      onAdded();
    });
  }

  /** Of the bans that cover an address, the one that ends last. */
  of(address: string): Ban | undefined {
    if (this.#bans.isEmpty) return undefined;
    let longest: Ban | undefined;
    for (const id of this.#ranges.around(address)) {
      const found = this.#bans.get(id);
      if (found && (!longest || endOf(found) >= endOf(longest))) longest = found;
    }
    return longest;
  }

  handle(operations: Operations): void {
    const { banAddress, unbanAddress, listAddressBans } = addressBanOperations;
    operations.handle(banAddress, ({ address, ...terms }) => this.#bans.add(address, terms).then(shown));
    operations.handle(unbanAddress, ({ address }) => this.#bans.lift(address).then(shown));
    operations.handle(listAddressBans, () => this.#bans.list().map(shown));
  }
}
