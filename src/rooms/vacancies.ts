import type { RoomFields } from '../wire/index.js';
import type { LiveRoom } from './room.js';

/** The public rooms of one kind that have a free seat. They are kept by count, so finding the fullest sorts nothing. */
export class Vacancies {
  readonly #byCount: Set<LiveRoom>[] = [];
  readonly #setOf = new Map<LiveRoom, Set<LiveRoom>>();

  set(room: LiveRoom, isVacant: boolean): void {
    this.#setOf.get(room)?.delete(room);
    if (isVacant) this.#setOf.set(room, (this.#byCount[room.connections] ??= new Set()).add(room));
    else this.#setOf.delete(room);
  }

  /** Up to `most` rooms with these fields, the fullest first. */
  fullest(fields: RoomFields, most: number): LiveRoom[] {
    const found: LiveRoom[] = [];
    for (let count = this.#byCount.length - 1; count >= 0; count--) {
      for (const room of this.#byCount[count] ?? [])
        if (room.matches(fields) && room.admission.isOpen && found.push(room) === most) return found;
    }
    return found;
  }
}
