import type { Store } from '../../store/index.js';
import { RealmgateError, type CloseReason } from '../../wire/index.js';
import type { PlayerDocument } from '../data/document.js';
import type { House } from './house.js';
import { isInvalid, type Lease } from './lease.js';
import { Locks } from './locks.js';
import { Resident } from './resident.js';
import { REPLACED, type Stay } from './stay.js';
import { PAUSE_MS, Sweep } from './sweep.js';

/**
 * The players that this process holds. One comes by `enter` and goes by `#dismiss`, each under that player's lock, and
 * stays listed until the store has the last state.
 */
export class Roster {
  readonly #locks = new Locks();
  readonly #residents = new Map<string, Resident>();
  readonly #house: House;
  readonly #store: Store;
  readonly #sweep: Sweep<Resident>;
  #wasStoreDown = false;
  #isStopping = false;

  constructor(house: House, store: Store, saveSeconds: number) {
    this.#house = house;
    this.#store = store;
    this.#sweep = new Sweep(
      saveSeconds,
      (resident) => this.#visit(resident),
      (hasPaused) => this.#doubtIfCutOff(hasPaused),
    );
  }

  /** Also one who has left, and whose last state waits for the store. */
  get(id: string): Resident | undefined {
    return this.#residents.get(id);
  }

  all(): Resident[] {
    return [...this.#residents.values()];
  }

  /** The player if they are here, or nothing once this process is sure to have let go of them. */
  async present(id: string): Promise<Resident | undefined> {
    const resident = this.#residents.get(id);
    return resident?.isGone === false ? resident : this.#locks.run(id, () => this.#confirmed(id));
  }

  /** Runs a task while no login can bring the player here. Gives nothing if one has. */
  whileAbsent<Result>(id: string, task: () => Promise<Result>): Promise<Result | undefined> {
    return this.#locks.run(id, () => (this.#residents.has(id) ? undefined : task()));
  }

  /**
   * Holds a player for a login, until `leave`. One who is here already is shared, and so starts from the very same
   * data. Gives nothing if `takeLease` does.
   */
  enter(id: string, stay: Stay, takeLease: () => Promise<Lease | undefined>): Promise<Resident | undefined> {
    return this.#locks.run(id, async () => {
      const began = performance.now();
      const present = await this.#confirmed(id);
      if (this.#isStopping) throw new RealmgateError('unavailable', 'Realmgate is stopping.');
      const lease = present ? present.saver.lease : await takeLease();
      if (!lease) return undefined;
      const resident = present ?? (await this.#load(new Resident(id, stay.identity, lease, this.#house)));
      // The sweep cannot notice a pause for a player that it did not have yet.
      if (performance.now() - began > PAUSE_MS) lease.doubt();
      resident.stays.add(stay);
      return resident;
    });
  }

  /** Holds a player who is playing here for one more login, without asking the store whether the lease still holds. */
  share(id: string, stay: Stay): Resident | undefined {
    const resident = this.#residents.get(id);
    if (!resident?.isOnline || resident.saver.lease.isLost || this.#isStopping) return undefined;
    resident.stays.add(stay);
    return resident;
  }

  /** Throws if a player could not be handed over just now. */
  checkHandOver(): void {
    if (this.#store.problem) throw new RealmgateError('unavailable', this.#store.problem);
  }

  leave(resident: Resident, stay: Stay, reason: CloseReason): void {
    if (resident.unseat(stay, reason) && resident.stays.size === 0) this.#dismissSoon(resident);
  }

  /** Ends a player's session, writes their last state and lets go, for a login in another process. */
  handOver(id: string): Promise<void> {
    return this.#locks.run(id, async () => {
      const resident = this.#residents.get(id);
      if (!resident) return;
      // The login is going to fail, so the session here goes on.
      this.checkHandOver();
      resident.evict(...REPLACED);
      await this.#dismiss(resident);
    });
  }

  /** Lets go of everyone, and gives the last states that the store did not take. Those players stay listed. */
  async stop(): Promise<PlayerDocument[]> {
    this.#isStopping = true;
    await this.#locks.idle;
    for (const resident of this.all()) resident.evict('stopping', 'The server is shutting down.');
    for (const resident of this.all()) if (!this.#locks.has(resident.id)) this.#dismissSoon(resident);
    await this.#locks.idle;
    for (const resident of this.all()) this.#sweep.delete(resident);
    return this.all().map(({ saver }) => saver.lease.document);
  }

  async #load(resident: Resident): Promise<Resident> {
    this.#residents.set(resident.id, resident);
    try {
      await resident.load();
      return resident;
    } catch (error) {
      this.#dismissSoon(resident);
      throw error;
    } finally {
      this.#sweep.add(resident);
    }
  }

  /** The resident, if its lease still holds. One that is on its way out is seen off first. */
  async #confirmed(id: string): Promise<Resident | undefined> {
    const resident = this.#residents.get(id);
    if (!resident) return undefined;
    const { lease } = resident.saver;
    if (!resident.isGone && lease.isInDoubt) {
      await resident.saver.save(lease.latest).catch((error: unknown) => {
        if (!lease.isLost && !isInvalid(error)) throw error;
      });
    }
    if (!resident.isGone && !lease.isLost) return resident;
    await this.#dismiss(resident);
    return undefined;
  }

  #dismissSoon(resident: Resident): void {
    // If the store cannot answer, the sweep tries again.
    this.#locks.run(resident.id, () => this.#dismiss(resident)).catch(() => undefined);
  }

  async #dismiss(resident: Resident): Promise<void> {
    const { id, saver } = resident;
    if (this.#residents.get(id) !== resident || !(await resident.depart())) return;
    await saver.release().catch((error: unknown) => {
      if (!saver.lease.isLost) throw error;
      this.#house.complain(
        { player: id },
        'Another process has taken a player. Changes not yet saved here are dropped',
      );
    });
    this.#residents.delete(id);
    this.#sweep.delete(resident);
  }

  #visit(resident: Resident): void {
    if (!resident.isGone) resident.visit();
    else if (!this.#locks.has(resident.id) && !this.#isStopping) this.#dismissSoon(resident);
  }

  /** Others may have taken this process for dead, and a player with nothing to save would never find out. */
  #doubtIfCutOff(hasPaused: boolean): void {
    const isStoreDown = this.#store.problem !== undefined;
    if (this.#store.shared && (hasPaused || isStoreDown !== this.#wasStoreDown)) {
      for (const { saver } of this.#residents.values()) saver.lease.doubt();
      this.#sweep.hurry();
    }
    this.#wasStoreDown = isStoreDown;
  }
}
