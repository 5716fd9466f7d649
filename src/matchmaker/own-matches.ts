import { z } from 'zod';
import type { Admission } from '../admission/index.js';
import type { Channel, Game } from '../game/index.js';
import { LiveRoom, type Rooms } from '../rooms/index.js';
import { refuse } from '../wire/index.js';
import { LiveMatch, type MatchDeps } from './match.js';
import { modeSettings, trait } from './settings.js';

const REPLACED = refuse('ticket', 'Another player takes your place in this match.');

/** What the matchmaker opens a room with. */
const matchOptions = z.object({
  match: modeSettings,
  players: z.array(
    z.object({
      key: z.string(),
      id: z.string().optional(),
      team: z.number(),
      rating: z.number(),
      traits: z.record(z.string(), trait),
      party: z.string().optional(),
    }),
  ),
});

interface OwnMatchesDeps extends MatchDeps {
  rooms: Rooms;
  game: Game;
  admission: Admission;
}

/** The matches in this process's rooms. Each is made from its room's options when it is first asked for. */
export class OwnMatches {
  readonly #byRoom = new WeakMap<LiveRoom, LiveMatch | undefined>();
  readonly #deps: OwnMatchesDeps;
  #hasHooks = false;

  constructor(deps: OwnMatchesDeps) {
    this.#deps = deps;
  }

  get(channel: Channel | string): LiveMatch | undefined {
    const room = this.#deps.rooms.get(channel);
    if (!(room instanceof LiveRoom) || room.options === undefined) return undefined;
    if (!this.#byRoom.has(room)) {
      const { data } = matchOptions.safeParse(room.options);
      const match = data && new LiveMatch(room, data.match, data.players, this.#deps);
      this.#byRoom.set(room, match);
      if (match) this.#addHooks();
    }
    return this.#byRoom.get(room);
  }

  /** Only with the first match, so that a game with none pays nothing at a join. */
  #addHooks(): void {
    if (this.#hasHooks) return;
    this.#hasHooks = true;
    this.#deps.game.onJoin((session) => this.get(session.channel)?.onJoin(session));
    this.#deps.admission.enter(({ isTransfer, applicant: { channel, player } }) =>
      !isTransfer && this.get(channel.id)?.wasReplaced(player) ? REPLACED : undefined,
    );
  }
}
