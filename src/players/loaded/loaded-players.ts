import type { Processes } from '../../directory/index.js';
import type { StopDeadlines } from '../../plugins/index.js';
import { KeyedQueue, type Store } from '../../store/index.js';
import { RealmgateError, type CloseReason } from '../../wire/index.js';
import { nextEpoch, type PlayerDocument } from '../data/document.js';
import { PlayerData } from '../data/player-data.js';
import { Autosave, LONG_PAUSE_MS } from '../saving/autosave.js';
import { isInvalid, PlayerLease } from '../saving/lease.js';
import { markHolder, readPlayer, writePlayer } from '../saving/player-documents.js';
import { REPLACED } from '../saving/saver.js';
import type { UnsavedPlayer } from '../saving/unsaved-file.js';
import { indexWrites } from '../transactions/characters.js';
import { LoadedPlayer, type LoadedPlayerDeps, type Login } from './loaded-player.js';
import { holderOf, type RemoteHolder } from './remote-holder.js';

/** How often a race for one player may be lost before giving up. */
const MOST_TRIES = 50;

const contested = (id: string): RealmgateError =>
  new RealmgateError('unavailable', `The player ${JSON.stringify(id)} keeps changing. Try again shortly.`);

interface LoadedPlayersDeps extends LoadedPlayerDeps {
  readonly store: Store;
  readonly processes: Processes;
  readonly saveSeconds: number;
}

/**
 * The players in this process's memory. One player's loads and unloads run one at a time, and a player stays listed
 * until the store has their last state.
 */
export class LoadedPlayers {
  readonly #deps: LoadedPlayersDeps;
  readonly #byId = new Map<string, LoadedPlayer>();
  readonly #queue = new KeyedQueue();
  readonly #autosave: Autosave;
  #isStopping = false;

  constructor(deps: LoadedPlayersDeps) {
    this.#deps = deps;
    this.#autosave = new Autosave({ ...deps, retryUnload: (player) => this.#retryUnload(player) });
  }

  /** It also finds a player who has left, and whose last state waits for the store. */
  get(id: string): LoadedPlayer | undefined {
    return this.#byId.get(id);
  }

  all(): LoadedPlayer[] {
    return [...this.#byId.values()];
  }

  /**
   * Keeps a player loaded for a login, until `endLogin`. Logins share a player who is loaded already. Gives nothing if
   * the login's client leaves meanwhile, or with `unless held` if another process holds the player.
   */
  load(id: string, login: Login, only?: 'unless held'): Promise<LoadedPlayer | undefined> {
    return this.#queue.run(id, async () => {
      const began = performance.now();
      const present = await this.#confirmLease(id);
      if (this.#isStopping) throw new RealmgateError('unavailable', 'Realmgate is stopping.');
      const lease = present ? present.saver.lease : await this.#takeLease(id, login, only);
      if (!lease) return undefined;
      const player = present ?? (await this.#add(new LoadedPlayer(id, login.identity, lease, this.#deps)));
      // Autosave notices a pause only for the players that it has already.
      if (performance.now() - began > LONG_PAUSE_MS) lease.doubt();
      player.logins.add(login);
      return player;
    });
  }

  /** Like `load` for a player who is online in that channel of this process, but at once and with no call to the store. */
  keepOnline(id: string, login: Login, channel: string | undefined): LoadedPlayer | undefined {
    const player = this.#byId.get(id);
    if (!player?.isOnline || player.saver.lease.isLost || this.#isStopping) return undefined;
    // They play elsewhere, so another process may have taken them while this one stood still.
    if (player.session?.channel.id !== channel) return void player.saver.lease.doubt();
    player.logins.add(login);
    return player;
  }

  /** Gives the loaded player if their lease still holds. Otherwise it finishes unloading them, and gives nothing. */
  async #confirmLease(id: string): Promise<LoadedPlayer | undefined> {
    const player = this.#byId.get(id);
    if (!player) return undefined;
    const { lease } = player.saver;
    if (!player.isUnloading && !player.turns.isHeld && lease.isInDoubt) {
      await player.saver.save(lease.latest).catch((error: unknown) => {
        if (!lease.isLost && !isInvalid(error)) throw error;
      });
    }
    if (!player.isUnloading && !lease.isLost) return player;
    await this.#unload(player);
    return undefined;
  }

  /** Makes this process the player's holder in the store, after asking any other holder to hand the player over. */
  async #takeLease(id: string, { client, identity }: Login, only?: 'unless held'): Promise<PlayerLease | undefined> {
    const { store, processes } = this.#deps;
    const hasClientLeft = () => client.hasEnded;
    // The epoch whose holder has let go or is gone, though the document may still name it.
    let vacated: number | undefined;
    let isMarked = false;
    for (let tries = 0; tries < MOST_TRIES; tries++) {
      const found = await readPlayer(store, id);
      // Only a lease can take the mark off again.
      if (hasClientLeft() && !isMarked) return undefined;
      const holder = holderOf(found, processes);
      if (found && holder && found.epoch !== vacated) {
        // The old session is ended only once it is known that its data loads here, and that the login is still wanted.
        const isHeld = await this.#testLoad(holder, found);
        if (isHeld && (only ?? hasClientLeft())) return undefined;
        if (isHeld) await holder.handOver().catch(holder.unlessGone);
        vacated = found.epoch;
        continue;
      }
      // A new epoch ends any lease of the old one.
      const { owner = identity.id, name, features = {} } = found ?? {};
      const fields = { id, epoch: nextEpoch(found), holder: processes.self, owner, name, features };
      const doc = await writePlayer(store, found, fields, indexWrites(found ?? { id }, fields));
      if (!doc) {
        isMarked = await markHolder(store, id, processes.self);
        continue;
      }
      holder?.tellTaken();
      return new PlayerLease(store, doc);
    }
    throw contested(id);
  }

  /** Throws unless the player's latest data loads here. Says whether the holder is still running. */
  async #testLoad(holder: RemoteHolder, found: PlayerDocument): Promise<boolean> {
    const latest = await holder.checkHandOver().then((features) => features ?? found.features, holder.unlessGone);
    const data = new PlayerData(latest ?? found.features);
    for (const [, { feature }] of this.#deps.registry.features.entries()) data.open(feature);
    return latest !== undefined;
  }

  async #add(player: LoadedPlayer): Promise<LoadedPlayer> {
    this.#byId.set(player.id, player);
    try {
      await player.load(() => (player.isUnloading = true));
      return player;
    } catch (error) {
      this.#unloadSoon(player);
      throw error;
    } finally {
      this.#autosave.add(player);
    }
  }

  /** The player is unloaded when their last login has ended. */
  endLogin(player: LoadedPlayer, login: Login, reason: CloseReason): void {
    if (player.endLogin(login, reason) && player.logins.size === 0) this.#unloadSoon(player);
  }

  #unloadSoon(player: LoadedPlayer): void {
    // If the store cannot answer, autosave calls `#retryUnload`.
    this.#queue.run(player.id, () => this.#unload(player)).catch(() => undefined);
  }

  #retryUnload(player: LoadedPlayer): void {
    if (!this.#queue.pending(player.id) && !this.#isStopping) this.#unloadSoon(player);
  }

  async #unload(player: LoadedPlayer): Promise<void> {
    const { id, saver } = player;
    if (this.#byId.get(id) !== player || !(await player.beginUnload())) return;
    await saver.release().catch((error: unknown) => {
      if (!saver.lease.isLost) throw error;
      if (saver.isDeleted) return;
      this.#deps.logError({ player: id }, 'Another process has taken a player. Changes not yet saved here are dropped');
    });
    this.#byId.delete(id);
    this.#autosave.delete(player);
  }

  /** Throws if a player could not be handed over just now. */
  checkHandOver(): void {
    const { problem } = this.#deps.store;
    if (problem) throw new RealmgateError('unavailable', problem);
  }

  /** Ends a player's session and unloads them, for a login in another process. */
  handOver(id: string): Promise<void> {
    return this.#queue.run(id, async () => {
      const player = this.#byId.get(id);
      if (!player) return;
      // Without the store that login is going to fail, so the session here goes on.
      this.checkHandOver();
      player.disconnect(...REPLACED);
      await this.#unload(player);
    });
  }

  /** Starts a save that shows whether the player's lease still holds. */
  checkLease(id: string): void {
    const player = this.#byId.get(id);
    player?.saver.lease.doubt();
    if (player) this.#autosave.saveBetweenHandlers(player);
  }

  /** Whether this process has the player's lease, or may be about to. */
  mayHaveLease(id: string): boolean {
    const player = this.#byId.get(id);
    return player ? !player.saver.lease.isLost : this.#queue.pending(id) !== undefined;
  }

  /** Unloads everyone, whatever hangs. Gives the last states that the store has not taken in time. */
  async stop(deadlines: Pick<StopDeadlines, 'waitFor'>): Promise<UnsavedPlayer[]> {
    const unloaded = this.#unloadAll();
    if (await deadlines.waitFor('work', unloaded)) return unloaded;
    for (const { turns, hold } of this.all()) {
      turns.stopWaiting();
      // The process that has asked for it may be paused or cut off.
      hold?.giveWay();
    }
    if (await deadlines.waitFor('saving', unloaded)) return unloaded;
    // A write that lands after all is recognised when these are replayed.
    return this.all().flatMap((player) => {
      const { saver, hold } = player;
      const { lease } = saver;
      saver.isStopped = true;
      this.#autosave.delete(player);
      saver.undoUncommitted();
      if (hold) return { ...lease.document, features: saver.snapshot(), transaction: hold.stamp };
      return lease.isSaved(lease.latest) ? [] : lease.document;
    });
  }

  async #unloadAll(): Promise<PlayerDocument[]> {
    this.#isStopping = true;
    await this.#queue.idle;
    for (const player of this.all()) player.disconnect('stopping', 'The server is shutting down.');
    for (const player of this.all()) if (!this.#queue.pending(player.id)) this.#unloadSoon(player);
    await this.#queue.idle;
    for (const player of this.all()) this.#autosave.delete(player);
    return this.all().map(({ saver }) => saver.lease.document);
  }
}
