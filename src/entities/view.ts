import type { Session } from '../game/index.js';
import { darkriftFrame, Distribution, FrameFlag, Op, SERVER_TAG, ServerSubject } from '../packets/index.js';
import { writeVaruint, type Writer } from '../packets/index.js';
import { Approaching, SLOTS } from './approaching.js';
import type { EntityState } from './entity-state.js';
import { Flag, SHORT_BYTES, type EntityTable, type Span } from './entity-table.js';
import type { EntityLayout } from './layout.js';
import type { Steering } from './steering.js';

/** An entity enters at the radius and leaves this far out, so that one at the edge does not flicker. */
const LEAVE_FACTOR = 1.1;
/** So many entities, or so many bytes of them, enter a view in one tick. The rest follow, nearest first. */
const MOST_ENTERING = 256;
const MOST_ENTERING_BYTES = 32 * 1024;
/** So few enter in one tick, whatever their order. */
const FEW = 8;
/** One byte can skip so many entities. */
const MOST_SKIPPED_IN_A_BYTE = (0x80 - Op.skip) / 2;
/** A traced session gets a summary this often, from which a reader of the trace can start. */
const SUMMARY_MS = 5000;

const HEADER = darkriftFrame({ distribution: Distribution.reply, tag: SERVER_TAG, subject: ServerSubject.entities });

/** One tick of a world. */
export interface Tick {
  /** In whole milliseconds since the world began: this tick, and the one before. */
  time: number;
  lastTime: number;
  /** What every frame's flags hold. */
  flags: number;
  /** For building frames. */
  out: Writer;
  /** The last frame that was built for a view of the whole channel. */
  shared: SharedFrame | undefined;
}

/** A frame that suits every view which stood as its `view` did. */
interface SharedFrame {
  view: View;
  /** The time of the frame before it. */
  since: number;
  bytes: Uint8Array;
  hasOps: boolean;
}

/** What one session sees: the same list of entities as its client has, and the frames that keep the two alike. */
export class View {
  readonly session: Session;
  /** Gives the centre at each tick. With none, distance does not count. */
  centre: (() => readonly [number, number]) | undefined;
  radius = 0;
  /** It has been cleared, and sees nothing. */
  isBlind = false;
  /** It must be worked out even in a tick with no news. */
  isStale = true;
  /** The slots that the client has, in the client's order. */
  readonly slots: number[] = [];
  /** The steps that the client has sent for the entities that it owns. */
  readonly steerings = new Map<EntityState, Steering>();
  readonly #table: EntityTable;
  readonly #approaching: Approaching;
  readonly #described = new Set<EntityLayout>();
  #x = NaN;
  #y = NaN;
  #sentTick: number;
  #sentTime = 0;
  #summaryDue = 0;
  /** Unchanged entities since the last op. A frame does not mention those at its end. */
  #skipped = 0;
  /** How many of the entities walked so far stay in the list. */
  #kept = 0;
  /** The highest id that has entered, and whether the list is in the order of ids. */
  #highestId = 0;
  #isInOrder = true;
  /** It has no centre, and lists every entity in order. So it has the same list as every other such view. */
  #isComplete = false;

  constructor(session: Session, table: EntityTable) {
    this.session = session;
    this.#table = table;
    this.#approaching = new Approaching(table);
    this.#sentTick = table.tick;
  }

  /** Sends what the client lacks. One that is held or behind skips ticks, and gets the present when it is back. */
  update(tick: Tick, hasNews: boolean): void {
    const { session } = this;
    if (session.isBehind) return;
    const hasSkipped = this.#sentTick !== this.#table.tick - 1;
    const [x, y] = this.centre?.() ?? [NaN, NaN];
    const hasMoved = !Object.is(x, this.#x) || !Object.is(y, this.#y);
    if (hasNews || hasSkipped || hasMoved || this.isStale) {
      this.#x = x;
      this.#y = y;
      this.#sendChanges(tick, hasSkipped);
    }
    this.#sentTick = this.#table.tick;
    if (!session.isTraced) this.#summaryDue = 0;
    else if (tick.time >= this.#summaryDue) this.#sendSummary(tick);
  }

  states(): EntityState[] {
    return this.slots.flatMap((slot) => this.#table.states[slot] ?? []);
  }

  /** Whether the filters let this session see an entity. Its owner always does. */
  allows(state: EntityState): boolean {
    if (state.sentOwner === this.session) return true;
    for (const filter of state.type.filters) if (!filter(state.object, this.session)) return false;
    return true;
  }

  /** Lets go of every entity, for a session that has ended. */
  release(): void {
    for (const slot of this.slots.splice(0)) this.#table.countViewer(slot, -1);
  }

  #sendChanges(tick: Tick, hasSkipped: boolean): void {
    const { out } = tick;
    const mayShare = this.#isComplete && !hasSkipped && !this.isStale && this.#table.isSameForAll(this.session);
    let shared = mayShare && tick.shared && this.#adopt(tick.shared) ? tick.shared : undefined;
    const hasOps = shared ? shared.hasOps : this.#writeFrame(tick, hasSkipped);
    if (!shared && mayShare && this.#isComplete)
      shared = tick.shared = { view: this, since: this.#sentTime, bytes: finishFrame(out), hasOps };
    const hasSteps = this.#hasSteps();
    if (!hasOps && !hasSteps) return;
    if (shared && hasSteps) {
      out.at = out.start;
      out.append(shared.bytes);
    }
    if (hasSteps) this.#writeStepped(out);
    this.session.post(shared && !hasSteps ? shared.bytes : finishFrame(out));
    this.#sentTime = tick.time;
  }

  /** Says whether another view's frame suits this one, and if so, changes the list as that frame does. */
  #adopt({ view, since }: SharedFrame): boolean {
    if (since !== this.#sentTime) return false;
    for (const layout of view.#described) if (!this.#described.has(layout)) return false;
    const { slots } = this;
    const table = this.#table;
    if (view.#kept < slots.length) {
      let kept = 0;
      for (const slot of slots) {
        if (table.hasFlag(slot, Flag.despawned)) table.countViewer(slot, -1);
        else slots[kept++] = slot;
      }
      slots.length = kept;
    }
    for (let slot; (slot = view.slots[slots.length]) !== undefined; slots.push(slot)) table.countViewer(slot, 1);
    this.#highestId = view.#highestId;
    return true;
  }

  /** Writes all of a frame but its steps, and says whether that has any ops. */
  #writeFrame({ out, time, lastTime, flags }: Tick, hasSkipped: boolean): boolean {
    const table = this.#table;
    const isAfterRest = !hasSkipped && this.#sentTime !== lastTime;
    startFrame(out, isAfterRest ? flags | FrameFlag.afterRest : flags, time - this.#sentTime);
    if (isAfterRest) writeVaruint(out, time - lastTime);
    const empty = sizeOf(out);
    const mark = table.newMark();
    const isAfresh = hasSkipped || this.isStale;
    if (isAfresh) this.#approaching.forget();
    this.isStale = false;
    this.#writeKnown(out, mark, hasSkipped);
    if (!this.isBlind) this.#writeEntering(out, mark, isAfresh);
    this.#isComplete = !this.centre && !this.isBlind && !table.isFiltered && this.slots.length === table.byId.size;
    if (this.#isComplete && !this.#isInOrder) {
      out.byte(Op.sort);
      this.slots.sort((a, b) => (table.states[a]?.id ?? 0) - (table.states[b]?.id ?? 0));
      this.#isInOrder = true;
    }
    return sizeOf(out) > empty;
  }

  /** Walks the client's list, and drops from it those that leave. */
  #writeKnown(out: Writer, mark: number, hasSkipped: boolean): void {
    const { slots } = this;
    const { flags, marks, index } = this.#table;
    const reach = (this.radius * LEAVE_FACTOR) ** 2;
    const isUsual = !hasSkipped && !this.isBlind;
    this.#kept = this.#skipped = 0;
    for (let next = 0; next < slots.length; next++) {
      if (isUsual && flags[slots[next] ?? 0] === 0) next = this.#copyShortChanges(out, next, mark, reach);
      if (next === slots.length) break;
      const slot = slots[next] ?? 0;
      const isFar = isBeyond(index.coordinates, slot, this.#x, this.#y, reach);
      marks[slot] = mark;
      if (isUsual && !isFar && flags[slot] === 0) this.#writeChange(out, slot);
      else if (!this.#writeUnusual(out, slot, isFar, hasSkipped)) continue;
      slots[this.#kept++] = slot;
    }
    while (slots.length > this.#kept) slots.pop();
  }

  /**
   * Most entities are in range and have a short change or none. This takes those from `next` on, and gives the place of
   * the first that needs more. It is fast because the loop calls nothing, so the engine checks each array only once.
   */
  #copyShortChanges(out: Writer, next: number, mark: number, reach: number): number {
    const { slots } = this;
    const { flags, changes, changeSizes, marks, index } = this.#table;
    const { coordinates } = index;
    const { view } = out;
    const x = this.#x;
    const y = this.#y;
    let { at } = out;
    let kept = this.#kept;
    let skipped = this.#skipped;
    const end = Math.min(slots.length, next + Math.floor((out.bytes.length - at) / (SHORT_BYTES + 1)));
    for (; next < end; next++) {
      const slot = slots[next] ?? 0;
      const size = changeSizes[slot] ?? 0;
      if (size > SHORT_BYTES || flags[slot] !== 0 || isBeyond(coordinates, slot, x, y, reach)) break;
      if (size === 0) skipped++;
      else {
        if (skipped > MOST_SKIPPED_IN_A_BYTE) break;
        if (skipped > 0) view.setUint8(at++, skipOf(skipped));
        view.setInt32(at, changes[2 * slot] ?? 0, true);
        if (size > 4) view.setInt32(at + 4, changes[2 * slot + 1] ?? 0, true);
        at += size;
        skipped = 0;
      }
      marks[slot] = mark;
      slots[kept++] = slot;
    }
    out.at = at;
    this.#kept = kept;
    this.#skipped = skipped;
    return next;
  }

  #writeChange(out: Writer, slot: number, own?: Span): void {
    const { changes, changeSizes, records } = this.#table;
    const size = own?.size ?? changeSizes[slot] ?? 0;
    if (size === 0) return void this.#skipped++;
    this.#writeSkip(out);
    if (own ?? size > SHORT_BYTES) return copy(records, own?.at ?? changes[2 * slot] ?? 0, size, out);
    const at = out.reserve(SHORT_BYTES);
    out.view.setInt32(at, changes[2 * slot] ?? 0, true);
    out.view.setInt32(at + 4, changes[2 * slot + 1] ?? 0, true);
    out.at = at + size;
  }

  /** Says whether the entity stays in the list. */
  #writeUnusual(out: Writer, slot: number, isFar: boolean, hasSkipped: boolean): boolean {
    const table = this.#table;
    const state = table.states[slot];
    if (!state) return false;
    const isOwn = state.sentOwner === this.session;
    if (state.isDespawned || this.isBlind || (isFar && !isOwn) || !this.allows(state)) {
      this.#writeSkip(out);
      out.byte(state.isDespawned ? Op.despawned : Op.hidden);
      table.countViewer(slot, -1);
      this.#approaching.add(slot);
      return false;
    }
    const hasMissed = hasSkipped && (isOwn ? state.ownerChangedTick : state.changedTick) > this.#sentTick;
    if (hasMissed || table.hasFlag(slot, Flag.whole)) {
      this.#writeSkip(out);
      if (state.teleportTick > this.#sentTick) out.byte(Op.jump);
      this.#writeWhole(out, Op.whole, state);
    } else this.#writeChange(out, slot, isOwn ? table.ownerChanges.get(slot) : undefined);
    return true;
  }

  #hasSteps(): boolean {
    if (this.steerings.size === 0) return false;
    for (const { told, taken } of this.steerings.values()) if (told !== taken) return true;
    return false;
  }

  #writeStepped(out: Writer): void {
    this.steerings.forEach((steering, { id }) => {
      if (steering.told === steering.taken) return;
      out.byte(Op.stepped);
      writeVaruint(out, id);
      writeVaruint(out, (steering.told = steering.taken));
    });
  }

  #writeSkip(out: Writer): void {
    if (this.#skipped > 0) writeVaruint(out, skipOf(this.#skipped));
    this.#skipped = 0;
  }

  #writeEntering(out: Writer, mark: number, isAfresh: boolean): void {
    const table = this.#table;
    if (this.slots.length === table.byId.size) return this.#approaching.forget();
    const found: number[] = [];
    if (isAfresh || table.newOwners.has(this.session)) this.#collect(table.ownedBy(this.session), 0, mark, found);
    if (table.globals.size > 0) this.#collect(table.globals, 1, mark, found);
    if (this.centre) this.#approaching.collect(this.#x, this.#y, this.radius, mark, found);
    else {
      this.#collect(table.byId.values(), 2, mark, found);
      this.#approaching.forget();
    }
    const end = sizeOf(out) + MOST_ENTERING_BYTES;
    let entered = 0;
    for (const key of found.length > FEW ? Float64Array.from(found).sort() : found) {
      const state = table.states[key >>> 0];
      if (!state || !this.allows(state)) continue;
      if (entered++ === MOST_ENTERING || sizeOf(out) > end) return void (this.isStale = true);
      this.#writeWhole(out, Op.enter, state);
      this.slots.push(state.slot);
      if (state.id < this.#highestId) this.#isInOrder = false;
      else this.#highestId = state.id;
      table.countViewer(state.slot, 1);
    }
  }

  /** Adds those that are not in the list to `found`, each as its rank times `SLOTS` plus its slot. */
  #collect(states: Iterable<EntityState>, rank: number, mark: number, found: number[]): void {
    const { marks } = this.#table;
    for (const { slot } of states) {
      if (marks[slot] !== mark) found.push(rank * SLOTS + slot);
      marks[slot] = mark;
    }
  }

  #writeWhole(out: Writer, op: number, state: EntityState, described = this.#described): void {
    if (!described.has(state.layout)) {
      // A reload may go back to an earlier layout, which the client has forgotten by then.
      for (const old of described) if (old.number === state.layout.number) described.delete(old);
      described.add(state.layout);
      out.append(state.layout.description);
    }
    out.byte(op);
    if (state.sentOwner === this.session) return state.writeWhole(out, true);
    const { at, size } = this.#table.wholeOf(state);
    copy(this.#table.records, at, size, out);
  }

  #sendSummary({ out, time }: Tick): void {
    const described = new Set(this.#described);
    startFrame(out, FrameFlag.summary, this.#sentTime);
    for (const { description } of described) out.append(description);
    for (const state of this.states()) this.#writeWhole(out, Op.enter, state, described);
    this.session.post(finishFrame(out));
    this.#summaryDue = time + SUMMARY_MS;
  }
}

const sizeOf = (frame: Writer): number => frame.at - frame.start;

const skipOf = (count: number): number => Op.skip + 2 * (count - 1);

/** With no centre, or for a global entity, the distance is NaN and so never too far. */
function isBeyond(coordinates: Float64Array, slot: number, x: number, y: number, reach: number): boolean {
  const dx = (coordinates[2 * slot] ?? 0) - x;
  const dy = (coordinates[2 * slot + 1] ?? 0) - y;
  return dx * dx + dy * dy > reach;
}

function startFrame(out: Writer, flags: number, time: number): void {
  out.at = out.start;
  out.append(HEADER);
  out.byte(flags);
  writeVaruint(out, time);
}

function finishFrame(out: Writer): Uint8Array {
  out.view.setUint32(out.start, sizeOf(out) - 4, true);
  return out.finish();
}

/** Moves of four bytes beat a call for short records. `from` has three spare bytes at its end. */
function copy(from: Writer, at: number, size: number, to: Writer): void {
  if (size > 64) return to.append(from.window(at, size));
  const start = to.reserve(size + 3);
  for (let done = 0; done < size; done += 4) to.view.setInt32(start + done, from.view.getInt32(at + done, true), true);
  to.at = start + size;
}
