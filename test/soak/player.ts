import { setTimeout as sleep } from 'node:timers/promises';
import { Client, Declined, RealmgateError, Refused } from 'realmgate/client';
import * as rpg from '../../examples/rpg/protocol.ts';
import { Wave, Write, WriteAndSave } from './fixtures/packets.js';
import { Diary, Mailbox } from './ledger.ts';
import { placeOf } from './world.ts';

const QUEUE_SECONDS = 20;
/** Loot would be dropped from a bag of 100, and then the totals would not add up. */
const ENOUGH_ITEMS = 60;
/** No fault excuses these answers to a call. */
const WRONG_CODES = ['not_found', 'unauthorized', 'forbidden', 'packet', 'no_hero', 'bad_name'];
/** A wait for a match is refused with `request` or `rule` for these good reasons too. */
const ENDS_OF_A_WAIT = /party|later request|gone offline/;

/** A player of the RPG who comes and goes, by any gateway and transport, and checks every save. */
export class Player {
  diary = new Diary();
  mailbox = new Mailbox();
  client;
  #items = [];
  #hasGuild = false;
  #isResumable = false;

  constructor(index, random, world) {
    // A hero's name has only letters.
    const name = `Hero${String(index).replace(/\d/g, (digit) => 'abcdefghij'[digit])}`;
    Object.assign(this, { index, name, random, world });
  }

  /** Makes the account and its hero. */
  async register(players) {
    this.others = players.filter((other) => other !== this);
    // Only these two form a party, so that it fits a team.
    this.partner = players[this.index ^ 1];
    const client = new Client(this.world.gateways[0].url);
    ({ id: this.id, token: this.token } = await client.register(this.name, 'correct horse'));
    await client.join('town');
    await client.call(rpg.CreateHero, { name: this.name });
    await client.close();
  }

  async live() {
    while (!this.world.isOver) {
      await sleep(this.random.next() * 3000);
      if (!this.world.isStill) await this.#visit();
    }
  }

  async #visit() {
    const { world } = this;
    const client = (this.client = this.#connect());
    // A second join changes channel, or takes over the player's own seat.
    do if (await this.#join()) await this.#play();
    while (this.random.chance(0.3) && !world.isStill);
    while (world.isStill && !world.isOver && world.channels.includes(client.seat?.channel)) await sleep(100);
    await client.close();
  }

  #connect() {
    const { world } = this;
    const transport = this.random.pick(['tcp', 'websocket', 'socket.io']);
    const { url } = this.random.pick(world.gateways);
    const client = new Client(url, { transport });
    client.token = this.token;
    client.on('joined', (seat) => {
      world.count(`joins by ${transport}`);
      if (!world.channels.includes(seat.channel)) world.rooms.add(seat.channel);
      world.checkSeat(seat);
    });
    client.on('state', (state) => ['resuming', 'queued'].includes(state) && world.count(state));
    client.on('closed', ({ reason }) => world.count(reason === 'transferred' ? 'transfers' : `ended: ${reason}`));
    const route = () => `by ${transport} through ${url} (resumable: ${this.#isResumable})`;
    let transfer;
    client.on('transfer', ({ channel }) => (transfer = { channel, since: performance.now() }));
    client.on('error', (error) => {
      if (!(error instanceof Refused)) return world.fail(`${this.name}: ${error.message}`);
      // It may have been seated, and its welcome lost. Only a resumable session outlasts that.
      const mayHaveDropped = transport !== 'tcp' && !this.#isResumable;
      const excuse = world.outages.excuseFor({ ...transfer, needsPort: mayHaveDropped && new URL(url).port });
      if (excuse) world.count(`transfers lost: ${excuse}`);
      else world.fail(`${this.name} is in no channel, on the way to ${transfer.channel} ${route()}: ${error.message}`);
    });
    client.on('party_invitation', ({ from, to, seconds }) => {
      if (to === this.name && seconds > 0) void this.#call(rpg.JoinParty, { name: from });
    });
    client.on(rpg.Belongings, ({ items }) => (this.#items = items));
    client.on(rpg.Offered, (deal) => this.#items.length < ENOUGH_ITEMS && this.#call(rpg.Buy, deal));
    client.on(rpg.DuelEnded, ({ hasWon }) => world.count(hasWon ? 'duels won' : 'duels lost'));
    client.entities.on(rpg.Hero, { enter: () => world.checkView(client.entities.all(rpg.Hero)) });
    client.entities.on(rpg.Monster, {});
    return client;
  }

  async #join() {
    const { client, random, world } = this;
    const wanted = random.chance(0.2)
      ? { match: 'duel' }
      : { channel: random.pick(world.channels), queue: random.chance(0.5) };
    const impatience = setTimeout(() => void client.leave(), QUEUE_SECONDS * 1000);
    try {
      const resumable = random.chance(0.5);
      await client.join({ ...wanted, hero: this.name, resumable });
      this.#isResumable = resumable;
      return true;
    } catch (error) {
      if (!(error instanceof RealmgateError) && error.name !== 'AbortError') throw error;
      world.count(`refused: ${error.reason ?? 'gave up'}`);
      const isExcused = wanted.match && ENDS_OF_A_WAIT.test(error.message);
      if (['auth', 'request', 'rule', 'version'].includes(error.reason) && !isExcused)
        world.fail(`${this.name}: ${error.message}`);
      return false;
    } finally {
      clearTimeout(impatience);
    }
  }

  async #play() {
    const { client, random, world } = this;
    for (let turns = 1 + random.next() * 25; turns > 0 && client.state !== 'lobby' && !world.isStill; turns--) {
      if (random.chance(0.2)) client.send(Wave, {}, 'others');
      if (random.chance(0.5)) client.send(Write, { line: this.diary.nextLine() });
      // These run beside the save, and so meet it and each other.
      this.#deal();
      this.#socialize();
      if (!(await this.#save())) return;
      if (random.chance(0.1)) await this.#takeMail();
      await this.#fight();
      await this.#walk();
      await this.#travel();
      await sleep(random.next() * 1500);
    }
  }

  /** Gives the reply, or nothing if the call was declined. */
  async #call(call, request) {
    try {
      const reply = await this.client.call(call, request);
      this.world.count(call.name);
      return reply ?? {};
    } catch (error) {
      if (!(error instanceof Declined) || WRONG_CODES.includes(error.code))
        this.world.fail(`${this.name}: ${call.name} met ${error.code}: ${error.message}`);
      this.world.count(`declined: ${error.code}`);
    }
  }

  async #save() {
    const { client, diary, world } = this;
    const checkLetters = this.mailbox.expect();
    const saved = await this.#call(WriteAndSave, { line: diary.nextLine() });
    if (!saved) return false;
    world.check(this.name, () => diary.acknowledge(saved));
    world.check(this.name, () => checkLetters(saved.letters));
    world.served.add(client.seat?.channel);
    return true;
  }

  async #takeMail() {
    const reply = await this.#call(rpg.TakeMail);
    this.mailbox.take(reply?.letters.map(({ text }) => text));
  }

  #deal() {
    const { random } = this;
    const { name, mailbox } = random.pick(this.others);
    const item = random.pick(this.#items);
    if (item && random.chance(0.4)) void this.#call(rpg.Offer, { name, item, price: random.int(10) });
    if (random.chance(0.1)) {
      const text = mailbox.nextLetter();
      void this.#call(rpg.SendMail, { name, text, gold: random.int(5) }).then((ok) => ok && mailbox.acknowledge(text));
    }
    if (!random.chance(0.15)) return;
    if (this.#hasGuild) void this.#call(rpg.Bank, { amount: random.int(7) - 3 });
    else void this.#call(rpg.JoinGuild, { name: random.pick(['Wolves', 'Bears', 'Owls']) });
    // Now and then it asks again, since its first request may have been lost.
    this.#hasGuild = random.chance(0.8);
  }

  #socialize() {
    const { random, partner } = this;
    const { name } = random.pick(this.others);
    if (random.chance(0.05)) void this.#call(rpg.Whisper, { name, text: 'Hello' });
    if (random.chance(0.01)) void this.#call(rpg.Befriend, { name });
    if (random.chance(0.03) && partner) void this.#call(rpg.Invite, { name: partner.name });
    if (random.chance(0.02)) void this.#call(rpg.LeaveParty);
    if (random.chance(0.02)) void this.#call(rpg.Leaderboard);
  }

  /** Swings a few times at another hero in an arena, or else at a monster that stands near the entrance. */
  async #fight() {
    const { client, random } = this;
    const isDuel = placeOf(client.seat?.channel) === 'arena';
    const targets = isDuel
      ? client.entities.all(rpg.Hero).filter(({ name, hp }) => name !== this.name && hp > 0)
      : client.entities.all(rpg.Monster).filter(({ x, y }) => Math.hypot(x, y) < 50);
    const target = random.pick(targets)?.id;
    if (target === undefined || (!isDuel && this.#items.length >= ENOUGH_ITEMS)) return;
    for (let swings = 0; swings < 3 && (await this.#call(isDuel ? rpg.Strike : rpg.Attack, { target })); swings++)
      await sleep(210);
  }

  /** There and back, so that the hero stays within reach. */
  async #walk() {
    if (!this.random.chance(0.2)) return;
    for (const dx of [1, -1, 0]) {
      this.client.entities.input(rpg.Walk, { dx, dy: 0 });
      await sleep(50);
    }
  }

  async #travel() {
    const { client, random, world } = this;
    const chance = random.next();
    if (chance < 0.05) await this.#call(rpg.Travel, { to: random.pick(world.channels) });
    else if (chance < 0.08) await this.#call(rpg.QueueForDuel);
    else if (chance < 0.13 && client.seat?.channel === 'forest') await this.#call(rpg.EnterDungeon);
  }
}
