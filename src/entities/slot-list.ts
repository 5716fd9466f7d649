/**
 * A list of slots that keeps its memory when it is emptied. An array gives that up and grows again, and what it leaves
 * behind has often lived long enough to need a full garbage collection, which stalls a tick.
 */
export class SlotList {
  /** Only the first `count` of these are in the list. */
  readonly slots: number[] = [];
  count = 0;

  add(slot: number): void {
    this.slots[this.count++] = slot;
  }
}
