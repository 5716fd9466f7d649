// What admission should do, as plainly as it can be said: no sockets, no promises, and every count derived afresh.

/** No two kinds of deadline can fall together, since steps are whole seconds apart. */
export const LIMITS = {
  ticket_seconds: 1000,
  queue_grace_seconds: 1000.25,
  resume_seconds: 1000.5,
  check_seconds: 1000.75,
  connections_per_address: 5,
  reservations_per_address: 2,
  queue_size: 4,
};

export const TRANSFER_SECONDS = LIMITS.resume_seconds + LIMITS.ticket_seconds;

const isArriving = ({ request, state }) => request.isTransfer && state === 'entering';
const holdsSeat = ({ state }) => state !== 'waiting' && state !== 'ended';
export const isSession = ({ state }) => state === 'seated' || state === 'held';

export class Model {
  now = 0;
  /** In the order of their issue. */
  passes = [];
  /** The hooks that have been called and have not answered, by key. */
  hooks = new Map();
  /** What each request has been told, by its label. */
  answers = {};
  channels;

  constructor(channels) {
    this.channels = channels;
  }

  count = (channel) => new Set(this.#in(channel, holdsSeat).map((pass) => pass.player ?? pass)).size;
  queue = (channel) => this.#in(channel, ({ state }) => state === 'waiting');
  held = (address) => this.passes.filter((pass) => pass.address === address && pass.state !== 'ended');
  reserved = (address) => this.held(address).filter(({ state }) => state === 'reserved');

  /** A request for a seat, over HTTP if it has no client. */
  apply(request, address, client) {
    const call = this.#call(request, client);
    this.#admit(request, address, (outcome) => this.#offer(call, outcome));
  }

  /** A lobby socket takes up an earlier pass. */
  claim(request, pass, client) {
    const call = this.#call(request, client, pass);
    this.#offer(call, ['waiting', 'reserved'].includes(pass.state) ? pass : this.#lost(pass));
  }

  redeem(request, pass, client) {
    this.#enter(this.#call(request, client), pass);
  }

  resume(request, pass, client) {
    const call = this.#call(request, client, pass);
    if (!isSession(pass) || !pass.request.resumable) return this.#answer(call, 'ticket');
    if (pass.client) this.drop(pass.client);
    if (client.isOpen) this.#seat(call, pass);
  }

  transfer(label, pass, channel) {
    const answer = (outcome) => {
      this.answers[label] = outcome;
      pass.isMoving = false;
    };
    pass.isMoving = true;
    this.#admit(
      { ...pass.request, channel, via: undefined, queue: false, isTransfer: true },
      pass.address,
      (outcome) => {
        if (typeof outcome === 'string') return answer(outcome);
        this.#move(outcome, 'entering');
        this.#stall(`enter ${outcome.index}`, (refusal) => {
          const isMoved = !refusal && outcome.state !== 'ended' && pass.state !== 'ended';
          answer(isMoved ? 'moved' : (refusal ?? 'unavailable'));
          pass.hasMoved = isMoved;
          if (isMoved) this.#move(outcome, 'reserved', TRANSFER_SECONDS);
          this.end(isMoved ? pass : outcome);
        });
      },
    );
  }

  leave(request, client) {
    this.#answer(this.#call(request, client), 'granted');
    this.end(this.#seatOf(client));
  }

  drop(client) {
    client.isOpen = false;
    const seat = this.#seatOf(client);
    if (seat?.request.resumable) this.#move(seat, 'held', LIMITS.resume_seconds);
    else this.end(seat);
  }

  end(pass) {
    if (!pass || pass.state === 'ended') return;
    if (pass.client?.isTcp) pass.client.isOpen = false;
    this.#move(pass, 'ended');
    this.#promote(pass.channel);
  }

  update(channel, switches) {
    Object.assign(this.channels[channel], switches);
    if (this.channels[channel].is_offline) for (const pass of this.queue(channel)) this.end(pass);
    else this.channels[channel].seats = this.channels[channel].max_connections;
    this.#promote(channel);
  }

  empty(channel) {
    for (const pass of [...this.queue(channel), ...this.#in(channel, holdsSeat)]) this.end(pass);
  }

  /** `refusal` is the reason that the client should hear, if any. */
  finishHook(key, refusal) {
    const { then } = this.hooks.get(key);
    this.hooks.delete(key);
    then(refusal);
  }

  get deadlines() {
    return [...this.passes, ...this.hooks.values()].flatMap(({ deadline }) => deadline ?? []).sort((a, b) => a - b);
  }

  /** Lets the earliest deadline pass. */
  expire() {
    const [due] = this.deadlines;
    this.now = Math.max(this.now, Math.ceil(due));
    for (const pass of this.passes) if (pass.deadline === due) this.end(pass);
    for (const [key, { deadline }] of [...this.hooks]) if (deadline === due) this.finishHook(key, 'unavailable');
  }

  /** Those who wait in a queue hear what the step did to their passes. */
  settle() {
    for (const pass of this.passes) {
      const call = pass.waiter;
      if (!call || (pass.state === 'waiting' && this.#isWanted(call))) continue;
      pass.waiter = undefined;
      if (pass.state === 'waiting') pass.deadline = this.now + LIMITS.queue_grace_seconds;
      if (this.#isWanted(call)) this.#offer(call, pass.state === 'ended' ? this.#lost(pass) : pass);
      else this.#answer(call, 'request');
    }
  }

  #in = (channel, test) => this.passes.filter((pass) => pass.channel === channel && test(pass));
  #seatOf = (client) => this.passes.find((pass) => pass.client === client);
  #lost = (pass) => (this.channels[pass.channel].is_offline || isArriving(pass) ? 'unavailable' : 'ticket');
  #isWanted = (call) => !call.client || (call.client.isOpen && call.client.latest === call);

  #call(request, client, kept) {
    const call = { request, client };
    if (!client) return call;
    const { reservation } = client;
    if (reservation !== kept && ['waiting', 'reserved'].includes(reservation?.state)) this.end(reservation);
    Object.assign(client, { latest: call, reservation: undefined });
    return call;
  }

  #answer(call, answer) {
    if (call.client?.isOpen === false) return;
    this.answers[call.request.label] = this.#isWanted(call) ? answer : 'request';
    if (call.client?.isTcp && answer !== 'seated') call.client.isOpen = false;
  }

  #stall(key, then) {
    this.hooks.set(key, { then, deadline: this.now + LIMITS.check_seconds });
  }

  #admit(request, address, then) {
    const channel = this.channels[request.channel];
    if (channel.is_offline) return then('unavailable');
    this.#stall(`check ${request.label}`, (refusal) =>
      then(refusal ?? (channel.is_offline ? 'unavailable' : this.#issue(request, address))),
    );
  }

  #issue(request, address) {
    const { channel, player, queue, via, isTransfer } = request;
    const inherits = player !== undefined && this.#in(channel, holdsSeat).some((pass) => pass.player === player);
    const hasSeat = inherits || this.count(channel) < this.channels[channel].seats;
    if (!isTransfer && this.held(address).length >= LIMITS.connections_per_address) return 'limit';
    if (!hasSeat && (!queue || this.queue(channel).length >= LIMITS.queue_size)) return 'full';
    if (hasSeat && via === 'tcp' && this.reserved(address).length >= LIMITS.reservations_per_address) return 'limit';
    const pass = { index: this.passes.length, request, channel, player, address };
    this.passes.push(pass);
    if (hasSeat) this.#move(pass, 'reserved', LIMITS.ticket_seconds);
    else this.#move(pass, 'waiting', LIMITS.queue_grace_seconds);
    return pass;
  }

  #offer(call, pass) {
    const { client, request } = call;
    if (typeof pass === 'string') return this.#answer(call, pass);
    if (!this.#isWanted(call)) {
      this.end(pass);
      return this.#answer(call, 'request');
    }
    if (!client) return this.#answer(call, pass.state === 'waiting' ? 'queued' : 'granted');
    client.reservation = pass;
    if (pass.state === 'waiting') return Object.assign(pass, { waiter: call, deadline: undefined });
    if (request.via === 'tcp') return this.#answer(call, 'granted');
    client.reservation = undefined;
    this.#enter(call, pass);
  }

  #enter(call, pass) {
    if (pass.state !== 'reserved') return this.#answer(call, isArriving(pass) ? 'unavailable' : 'ticket');
    this.#move(pass, 'entering');
    const finish = (refusal) => {
      if (refusal || pass.state === 'ended' || !this.#isWanted(call)) {
        this.end(pass);
        return this.#answer(call, refusal ?? 'unavailable');
      }
      for (const other of this.#in(pass.channel, isSession))
        if (pass.player && other.player === pass.player) this.end(other);
      this.#seat(call, pass);
    };
    // A transfer has passed the hook already.
    if (pass.request.isTransfer) finish();
    else this.#stall(`enter ${pass.index}`, finish);
  }

  #seat(call, pass) {
    this.#move(pass, 'seated');
    this.end(this.#seatOf(call.client));
    pass.client = call.client;
    this.#answer(call, 'seated');
  }

  #move(pass, state, seconds) {
    Object.assign(pass, { state, client: undefined, deadline: seconds && this.now + seconds });
  }

  #promote(channel) {
    for (const pass of this.queue(channel)) {
      if (this.channels[channel].is_offline || this.count(channel) >= this.channels[channel].seats) return;
      this.#move(pass, 'reserved', LIMITS.queue_grace_seconds);
    }
  }
}
