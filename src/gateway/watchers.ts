import type { Directory, DirectoryChange } from '../directory/index.js';
import { Budget } from '../net/index.js';

/** How long a change of counts alone may wait. */
const COUNTS_MS = 2000;
/** A round of pushes is cut into slices this far apart, so that the gateway serves others in between. */
const SLICE_MS = 20;
const SLICE_WATCHERS = 500;

export interface Watcher {
  readonly backlog: number;
  /** Sends the list as it is now, and gives its size. */
  pushList(): number;
}

/** Pushes the list to those who watch it, in turn and within a byte budget. Whoever's turn it is gets the newest. */
export class Watchers {
  /** Each watcher is in one of these two, in the order of its last turn. */
  readonly #fresh = new Set<Watcher>();
  readonly #stale = new Set<Watcher>();
  readonly #directory: Directory;
  readonly #budget: Budget;
  /** The list, and its outline, when everyone was last marked stale. */
  #told = { outline: '', text: '' };
  #check?: { timer: NodeJS.Timeout; isPrompt: boolean };
  #nextSlice?: NodeJS.Timeout;

  constructor(directory: Directory, bytesPerSecond: number) {
    this.#directory = directory;
    this.#budget = new Budget(bytesPerSecond, bytesPerSecond / 10);
  }

  add(watcher: Watcher): void {
    if (this.#isEmpty) this.#told = this.#now();
    // It may have been given a list that is undone before the next check.
    else if (this.#check) this.#told.text = '';
    this.#stale.delete(watcher);
    this.#fresh.add(watcher);
  }

  delete(watcher: Watcher): void {
    this.#fresh.delete(watcher);
    this.#stale.delete(watcher);
  }

  changed(change: DirectoryChange): void {
    const isPrompt = change === 'rows';
    if (this.#isEmpty || (this.#check && (this.#check.isPrompt || !isPrompt))) return;
    clearTimeout(this.#check?.timer);
    this.#check = { isPrompt, timer: setTimeout(() => this.#compare(isPrompt), isPrompt ? SLICE_MS : COUNTS_MS) };
  }

  stop(): void {
    this.#fresh.clear();
    this.#stale.clear();
    clearTimeout(this.#check?.timer);
    clearTimeout(this.#nextSlice);
  }

  get #isEmpty(): boolean {
    return this.#fresh.size + this.#stale.size === 0;
  }

  #now() {
    return { outline: this.#directory.outline, text: this.#directory.listText('') };
  }

  #compare(isPrompt: boolean): void {
    this.#check = undefined;
    const now = this.#now();
    if (now.text === this.#told.text) return;
    if (isPrompt && now.outline === this.#told.outline) return this.changed('counts');
    this.#told = now;
    for (const watcher of this.#fresh) this.#stale.add(watcher);
    this.#fresh.clear();
    if (!this.#nextSlice) this.#pushSlice();
  }

  #pushSlice(): void {
    let turns = Math.min(SLICE_WATCHERS, this.#stale.size);
    let debt = 0;
    for (const watcher of this.#stale) {
      if (turns-- === 0 || debt > 0) break;
      this.#stale.delete(watcher);
      // One that has not read its last list goes to the back, rather than have lists pile up.
      const isBehind = watcher.backlog > 0;
      (isBehind ? this.#stale : this.#fresh).add(watcher);
      if (!isBehind) debt = this.#budget.spend(watcher.pushList(), performance.now());
    }
    const isDone = this.#stale.size === 0 && debt === 0;
    this.#nextSlice = isDone ? undefined : setTimeout(() => this.#pushSlice(), Math.max(SLICE_MS, debt));
  }
}
