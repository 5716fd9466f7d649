import type { Processes } from '../../directory/index.js';
import type { Store } from '../../store/index.js';
import { RealmgateError } from '../../wire/index.js';
import { nextEpoch, noSuchPlayer, storedIn, type PlayerDocument } from '../data/document.js';
import { Draft, type Amendment } from '../data/draft.js';
import { PlayerCopy } from '../data/player-copy.js';
import type { LoadedPlayers } from '../loaded/loaded-players.js';
import { holderOf } from '../loaded/remote-holder.js';
import type { Registry } from '../registry.js';
import { checkSize, readPlayer, removalsFor, writesFor } from '../saving/player-documents.js';
import type { PlayersLimits } from '../settings.js';
import { checkDetails, indexWrites } from './characters.js';
import { deletionNote } from './deletions.js';
import { Retry, type CharacterParty, type OpenParty, type Outcome } from './parties.js';
import { PlayerHold, type HeldPlayer, type HoldOutcome, type PlayerChange } from './player-hold.js';

export interface PlayerPartyDeps {
  readonly store: Store;
  readonly processes: Processes;
  readonly registry: Registry;
  readonly loaded: LoadedPlayers;
  readonly limits: PlayersLimits;
}

/** For each player, the epoch whose holder has let go or is gone, though the document may still name it. */
export type VacatedEpochs = Map<string, number>;

/** A player in one attempt at a transaction: loaded here, loaded in another process, offline or new. */
export class PlayerParty implements OpenParty {
  #copy?: PlayerCopy;
  #draft = new Draft({});
  readonly #party: CharacterParty;
  readonly #stamp: string;
  readonly #deps: PlayerPartyDeps;
  #found?: PlayerDocument;
  #held?: HeldPlayer;
  #localHold?: PlayerHold;
  #apply?: (change: PlayerChange) => boolean | Promise<boolean>;
  #release?: (outcome: HoldOutcome) => Promise<void>;
  #amendment: Amendment = [];
  #written?: PlayerDocument;

  constructor(party: CharacterParty, stamp: string, deps: PlayerPartyDeps) {
    this.#party = party;
    this.#stamp = stamp;
    this.#deps = deps;
  }

  get value(): PlayerCopy {
    return (this.#copy ??= new PlayerCopy(this.#party.id, this.#draft, this.#deps.registry));
  }

  /** Holds the player if any process has them loaded. Call `close` even if it throws. */
  async open(vacated: VacatedEpochs): Promise<void> {
    const { store, loaded } = this.#deps;
    const { id, action, owner, name } = this.#party;
    const player = loaded.get(id);
    if (player && !player.saver.lease.isLost && action !== 'create') {
      const hold = (this.#localHold = new PlayerHold(player, this.#stamp));
      this.#release = (outcome) => hold.end(outcome);
      this.#apply = (change) => hold.apply(change);
      if (!(await hold.take())) throw new Retry();
    } else {
      this.#found = await readPlayer(store, id);
      if (this.#found && action === 'create')
        throw new RealmgateError('conflict', `There is a player ${JSON.stringify(id)} already.`);
      if (!this.#found && action !== 'create') throw noSuchPlayer(id);
      if (this.#found) await this.#holdElsewhere(this.#found, vacated);
    }
    if (owner !== undefined || name !== undefined) await checkDetails(store, this.#party);
  }

  async #holdElsewhere(found: PlayerDocument, vacated: VacatedEpochs): Promise<void> {
    const { processes, loaded, limits } = this.#deps;
    const { id, epoch } = found;
    const holder = holderOf(found, processes);
    if (!holder || vacated.get(id) === epoch) {
      // A write in a new epoch would end the lease that a login here has just taken.
      if (loaded.mayHaveLease(id)) throw new Retry();
      return;
    }
    this.#release = (outcome) => holder.release(this.#stamp, outcome);
    const answer = await holder.hold(this.#stamp, limits.turn_seconds).catch((error: unknown) => {
      // Finding out whether the holder is gone may take as long as a lease, so the other parties are let go first.
      throw new Retry(() => holder.unlessGone(error).then(() => void vacated.set(id, epoch)));
    });
    if (typeof answer === 'object') {
      this.#held = answer;
      this.#apply = (change) => holder.apply(this.#stamp, change);
      return;
    }
    this.#release = undefined;
    if (answer === 'absent') vacated.set(id, epoch);
    throw new Retry();
  }

  /** Copies the latest data. Call it in the same step as the function, so that no timer comes between. */
  copy(): void {
    if (this.#localHold && !(this.#held = this.#localHold.read())) throw new Retry();
    this.#found = this.#held?.doc ?? this.#found;
    this.#draft = new Draft(this.#held?.unsaved ?? this.#found?.features ?? {});
  }

  writes() {
    const { id, action, owner = this.#found?.owner, name = this.#found?.name } = this.#party;
    const found = this.#found;
    const features = this.#draft.capture();
    if (this.#held) this.#amendment = this.#draft.amendment(features);
    this.#checkVersions();
    if (found && action === 'delete')
      return [...removalsFor(found), ...indexWrites(found, { id }), deletionNote(id, this.#stamp, this.#deps.registry)];
    // Without a hold, a new epoch ends the lease of any process that was taken for dead.
    const { epoch, holder } = this.#held?.doc ?? { epoch: nextEpoch(found), holder: null };
    const fields = { id, epoch, holder, owner, name, features };
    const { writes, doc } = writesFor(found, fields, this.#stamp);
    // A loaded player who has no base is known to be small.
    if (!this.#held || doc.base) checkSize(fields);
    this.#written = doc;
    return [...writes, ...indexWrites(found ?? { id }, doc)];
  }

  /** The holder must be able to take the change. */
  #checkVersions(): void {
    for (const { name, after } of this.#amendment) {
      const version = this.#held?.inUse.includes(name) && storedIn(this.#draft.original, name)?.version;
      if (!version || after.version <= version) continue;
      const message = `The process that holds ${JSON.stringify(this.#party.id)} knows the feature "${name}" only up to version ${version}.`;
      throw new RealmgateError('data', message);
    }
  }

  /** See `PlayerHold.apply`. A player of this process has the change when it returns. */
  apply(): boolean | Promise<boolean> {
    return this.#apply?.({ used: [...this.#draft.opened.keys()], amendment: this.#amendment }) ?? true;
  }

  async close(outcome: Outcome): Promise<void> {
    if (outcome === 'committed' && !this.#held) return holderOf(this.#found, this.#deps.processes)?.tellTaken();
    const released = this.#release?.(outcome === 'committed' ? this.#committed() : outcome);
    // The holder finds out an unknown outcome by itself, which takes as long as the outage.
    if (outcome !== 'unknown') await released;
  }

  #committed(): HoldOutcome {
    if (!this.#written) return 'deleted';
    const { id, epoch, holder, stamp, saved_at, owner, name, base } = this.#written;
    const written = { id, epoch, holder, stamp, saved_at, owner, name };
    return { written, base: base && (base.stamp === stamp ? base.bytes : 'same') };
  }
}
