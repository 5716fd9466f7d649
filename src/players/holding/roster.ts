import type { Store } from '../../store/index.js';
import { RealmgateError, type CloseReason } from '../../wire/index.js';
import type { PlayerDocument } from '../data/document.js';
import { isInvalid, type Lease } from './lease.js';
import { Locks } from './locks.js';
import { REPLACED, Resident, type House, type Stay } from './resident.js';
import { PAUSE_MS, Sweep } from './sweep.js';

/** Listeners hear of a handler's change within about this long. */
const GLANCE_MS = 100;

/** The players that this process holds. Taking and giving up a player's lease happen one at a time. */
export class Roster {
  readonly locks = new Locks();
  readonly #residents = new Map<string, Resident>();
  readonly #homes = new WeakMap<Stay, Resident>();
  readonly #house: House;
  readonly #store: Store;
  readonly #sweep: Sweep<Resident>;
  #nextGlance = 0;
  #isStopping = false;

  constructor(house: House, store: Store, saveSeconds: number) {
    this.#house = house;
    this.#store = store;
    this.#sweep = new Sweep(
      saveSeconds,
      (resident) => this.#visit(resident),
      (hasPaused) => this.#tick(hasPaused),
    );
  }

  /** Also one who has left, and whose last state waits for the store. */
  get(id: string): Resident | undefined {
    return this.#residents.get(id);
  }

  all(): Resident[] {
    return [...this.#residents.values()];
  }

  /** Holds a player for a login. One who is here already is shared, and so starts from the very same data. */
  enter(id: string, stay: Stay, takeLease: () => Promise<Lease>): Promise<Resident> {
    return this.locks.run(id, async () => {
      const began = performance.now();
      const present = await this.#confirmed(id);
      if (this.#isStopping) throw new RealmgateError('unavailable', 'Realmgate is stopping.');
      const resident = present ?? (await this.#load(id, stay, await takeLease()));
      // The sweep cannot notice a pause for a player that it did not have yet.
      if (performance.now() - began > PAUSE_MS) resident.lease.doubt();
      resident.stays.add(stay);
      this.#homes.set(stay, resident);
      if (stay.hasEnded) this.leave(stay, 'dropped');
      return resident;
    });
  }

  leave(stay: Stay, reason: CloseReason): void {
    const resident = this.#homes.get(stay);
    if (!resident) return;
    this.#homes.delete(stay);
    resident.unseat(stay, reason);
    if (resident.stays.size === 0) this.#dismissSoon(resident);
  }

  /** Ends a player's session, writes their last state and lets go, for a login in another process. */
  handOver(id: string): Promise<void> {
    return this.locks.run(id, async () => {
      const resident = this.#residents.get(id);
      if (!resident) return;
      // The login is going to fail, so the session here goes on.
      if (this.#store.problem) throw new RealmgateError('unavailable', this.#store.problem);
      resident.evict(...REPLACED);
      await this.#dismiss(resident);
    });
  }

  /** The player if they are here, or nothing once this process is sure to have let go of them. */
  async present(id: string): Promise<Resident | undefined> {
    const resident = this.#residents.get(id);
    return resident?.isGone === false ? resident : this.locks.run(id, () => this.#confirmed(id));
  }

  /** Lets go of everyone, and gives the last states that the store did not take. */
  async stop(): Promise<PlayerDocument[]> {
    this.#isStopping = true;
    await this.locks.idle;
    for (const resident of this.all()) resident.evict('stopping', 'The server is shutting down.');
    for (const resident of this.all()) if (!this.locks.has(resident.player.id)) this.#dismissSoon(resident);
    await this.locks.idle;
    const left = this.all();
    for (const resident of left) this.#forget(resident);
    return left.map(({ lease }) => lease.latest);
  }

  async #load(id: string, stay: Stay, lease: Lease): Promise<Resident> {
    const resident = new Resident(lease, stay.identity, this.#house);
    this.#residents.set(id, resident);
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
    const { lease } = resident;
    if (!resident.isGone && lease.isInDoubt) {
      await resident.save(lease.latest.features).catch((error: unknown) => {
        if (!lease.isLost && !isInvalid(error)) throw error;
      });
    }
    if (!resident.isGone && !lease.isLost) return resident;
    await this.#dismiss(resident);
    return undefined;
  }

  #dismissSoon(resident: Resident): void {
    // If the store cannot answer, the sweep tries again.
    this.locks.run(resident.player.id, () => this.#dismiss(resident)).catch(() => undefined);
  }

  async #dismiss(resident: Resident): Promise<void> {
    const { id } = resident.player;
    if (this.#residents.get(id) !== resident || !(await resident.depart())) return;
    try {
      await resident.release();
    } catch (error) {
      if (!resident.lease.isLost) throw error;
      this.#house.complain(
        { player: id },
        'Another process has taken a player. Changes not yet saved here are dropped',
      );
    }
    this.#forget(resident);
  }

  #forget(resident: Resident): void {
    this.#residents.delete(resident.player.id);
    this.#sweep.delete(resident);
  }

  #visit(resident: Resident): void {
    if (!resident.isGone) resident.visit();
    else if (!this.locks.has(resident.player.id) && !this.#isStopping) this.#dismissSoon(resident);
  }

  #tick(hasPaused: boolean): void {
    const now = performance.now();
    const isDue = now >= this.#nextGlance;
    // Others may have taken this process for dead, and a player with nothing to save would never find out.
    if (this.#store.shared && (hasPaused || (isDue && this.#store.problem)))
      for (const { lease } of this.#residents.values()) lease.doubt();
    if (!isDue) return;
    this.#nextGlance = now + GLANCE_MS;
    const touched = [...this.#house.touched];
    this.#house.touched.clear();
    for (const resident of touched) resident.glance();
  }
}
