import { defineRequest, type Processes } from '../directory/index.js';
import type { ThrottledLog } from '../plugins/index.js';
import type { Notice } from '../wire/index.js';
import type { OwnPlayers } from './own-players.js';
import type { Roster } from './roster.js';

/** What may wait for one player who is between two sessions, in bytes. */
const MOST_WAITING = 512 * 1024;
/** A roster that is a moment behind sends to the process that a player has left, which passes it on. */
const MOST_HOPS = 3;

/** A notice, or a packet's frame. Between processes, the frame is base64. */
export type Message<Frame = Uint8Array> = { notice: Notice } | { name: string; framing: string; frame: Frame };

const DELIVER = defineRequest<{ players: string[]; message: Message<string>; hops: number }, void>('presence.deliver');

const toJson = (message: Message): Message<string> =>
  'notice' in message ? message : { ...message, frame: Buffer.from(message.frame).toString('base64') };
const fromJson = (message: Message<string>): Message =>
  'notice' in message ? message : { ...message, frame: Buffer.from(message.frame, 'base64') };

/** Takes messages to players' sessions, in any process. */
export class Deliveries {
  readonly #roster: Roster;
  readonly #own: OwnPlayers;
  readonly #processes: Processes;
  readonly #warn: ThrottledLog;
  /** For the players who have left a session of this process, until their next one begins. */
  readonly #waiting = new Map<string, { messages: Message[]; size: number }>();

  constructor(roster: Roster, own: OwnPlayers, processes: Processes, warn: ThrottledLog) {
    this.#roster = roster;
    this.#own = own;
    this.#processes = processes;
    this.#warn = warn;
  }

  listen(): void {
    DELIVER.answer(this.#processes, ({ players, message, hops }) => void this.send(players, fromJson(message), hops));
    this.#roster.listeners.add((player) => {
      const messages = this.#waiting.get(player)?.messages ?? [];
      this.#waiting.delete(player);
      for (const message of messages) this.send([player], message);
    });
  }

  /** Gives how many of them are online. It waits for no other process, so a slow one holds up no handler. */
  send(players: Iterable<string>, message: Message, hops = 0): number {
    const byProcess = new Map<string, string[]>();
    let online = 0;
    for (const player of players) {
      const process = this.#roster.where(player)?.process;
      if (process === undefined) continue;
      online++;
      if (process === this.#processes.self) this.#deliverHere(player, message);
      else if (!byProcess.get(process)?.push(player)) byProcess.set(process, [player]);
    }
    if (byProcess.size === 0 || hops >= MOST_HOPS) return online;
    const onward = { message: toJson(message), hops: hops + 1 };
    for (const [process, theirs] of byProcess)
      DELIVER.ask(this.#processes, process, { players: theirs, ...onward }).catch(() => undefined);
    return online;
  }

  #deliverHere(player: string, message: Message): void {
    const session = this.#own.sessionOf(player);
    if (!session || session.hasEnded) this.#keep(player, message);
    else if ('notice' in message) session.notify(message.notice);
    else if (!session.sendEncoded(message.framing, message.frame))
      this.#warn(
        { packet: message.name, channel: session.channel.id },
        "Dropped a packet of another channel's framing",
      );
  }

  #keep(player: string, message: Message): void {
    const waiting = this.#waiting.get(player) ?? { messages: [], size: 0 };
    this.#waiting.set(player, waiting);
    waiting.size += 'notice' in message ? JSON.stringify(message.notice).length : message.frame.length;
    if (waiting.size <= MOST_WAITING) waiting.messages.push(message);
    else this.#warn({ player }, 'Dropped a message, since too much waits for a player who is changing channels');
  }
}
