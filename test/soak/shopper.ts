import { setTimeout as sleep } from 'node:timers/promises';
import { Client, RealmgateError } from 'realmgate/client';
import { Buy, Declined, Give, Given, Receipt, Trade, Traded, Travel, Wave } from './fixtures/packets.js';
import { Ledger } from './ledger.ts';

const RECEIPT_SECONDS = 20;
const QUEUE_SECONDS = 20;

/** A player who comes and goes, by any gateway and transport, and checks every receipt. */
export class Shopper {
  ledger = new Ledger();
  /** Whom it sends gifts. */
  friend;
  client;

  constructor(guest, random, world) {
    Object.assign(this, guest, { random, world });
  }

  async live() {
    while (!this.world.isOver) {
      await sleep(this.random.next() * 3000);
      if (!this.world.isStill) await this.#visit();
    }
  }

  async #visit() {
    const { world, ledger } = this;
    const transport = this.random.pick(['tcp', 'websocket', 'socket.io']);
    const client = (this.client = new Client(this.random.pick(world.gateways).url, { transport }));
    client.token = this.token;
    client.on('joined', ({ session, channel }) => {
      world.count(`joins by ${transport}`);
      if (!world.channels.includes(channel)) world.count('seats in matches');
      // A session has the lowest number that was free.
      if (session > world.seats) world.fail(`Overbooked: session ${session} in a channel of ${world.seats} seats`);
    });
    client.on('state', (state) => ['resuming', 'queued'].includes(state) && world.count(state));
    client.on('closed', ({ reason }) => world.count(`ended: ${reason}`));
    client.on('error', (error) => world.fail(`${this.id}: ${error.message}`));
    client.on(Traded, () => world.count('trades'));
    client.on(Given, ({ gift }) => ledger.acknowledgeGift(gift));
    client.on(Receipt, (bag) => {
      world.check(this.id, () => ledger.acknowledgeBag(bag));
      world.served.add(client.seat?.channel);
    });
    // A second join changes channel, or takes over the player's own seat.
    do if (await this.#join(client)) await this.#play(client);
    while (this.random.chance(0.3) && !world.isStill);
    while (world.isStill && !world.isOver && world.channels.includes(client.seat?.channel)) await sleep(100);
    await client.close();
  }

  async #join(client) {
    const { world } = this;
    const wanted = this.random.chance(0.2)
      ? { match: 'duel' }
      : { channel: this.random.pick(world.channels), queue: this.random.chance(0.5) };
    const impatience = setTimeout(() => void client.leave(), QUEUE_SECONDS * 1000);
    try {
      await client.join({ ...wanted, resumable: this.random.chance(0.5) });
      return true;
    } catch (error) {
      if (!(error instanceof RealmgateError) && error.name !== 'AbortError') throw error;
      world.count(`refused: ${error.reason ?? 'gave up'}`);
      if (['auth', 'request', 'rule', 'version'].includes(error.reason)) world.fail(`${this.id}: ${error.message}`);
      return false;
    } finally {
      clearTimeout(impatience);
    }
  }

  async #play(client) {
    const { ledger, random } = this;
    for (let turns = 1 + random.next() * 25; turns > 0 && client.seat && !this.world.isStill; turns--) {
      if (random.chance(0.2)) client.send(Wave, { at: 0 }, 'others');
      if (random.chance(0.05)) client.send(Give, { to: this.friend.id, gift: ledger.nextGift() });
      if (random.chance(0.2)) client.send(Trade, { to: this.friend.id, gems: Math.ceil(random.next() * 9) });
      if (random.chance(0.5)) client.send(Buy, { item: ledger.nextItem(), wantsReceipt: false });
      client.send(Buy, { item: ledger.nextItem(), wantsReceipt: true });
      if (!(await this.#receipt(client))) return;
      await sleep(random.next() * 2000);
      if (random.chance(0.05) && client.seat) await this.#travel(client);
    }
  }

  /** What is sent while a transfer is under way may get no receipt, so this waits for it. */
  async #travel(client) {
    client.send(Travel, { to: this.random.pick(this.world.channels) });
    await sleep(1000);
  }

  #receipt(client) {
    return new Promise((resolve) => {
      const timer = setTimeout(end, RECEIPT_SECONDS * 1000, false);
      const offs = [
        client.on(Receipt, () => end(true)),
        ...[Declined, 'closed'].map((topic) => client.on(topic, () => end(false))),
      ];
      function end(hasCome) {
        clearTimeout(timer);
        for (const off of offs) off();
        resolve(hasCome);
      }
    });
  }
}
