import type { Applicant, Pass } from '../admission/index.js';
import type { LiveRoom } from './room.js';

interface LastSeat {
  room: LiveRoom;
  pass: Pass;
  /** In milliseconds since 1970. */
  since: number;
}

/** The room of this process that each identity is in, or has lately dropped from. */
export class LastSeats {
  readonly #byIdentity = new Map<string, LastSeat>();
  readonly #resumeMs: number;

  constructor(resumeSeconds: number) {
    this.#resumeMs = resumeSeconds * 1000;
  }

  /**
   * A seat can go before its resume time is up: the session was not resumable, it missed too much, or the player logged
   * in somewhere else after the drop. They may still come back in that time, if a seat is free.
   */
  add(identity: string, room: LiveRoom, pass: Pass): void {
    const seat = { room, pass, since: Date.now() };
    const forget = () => this.#byIdentity.get(identity) === seat && this.#byIdentity.delete(identity);
    this.#byIdentity.set(identity, seat);
    pass.onEnd((reason) => {
      const now = performance.now();
      const timeLeft = (pass.heldAt ?? now) + this.#resumeMs - now;
      const hasDropped = reason === 'dropped' || (reason === 'replaced' && pass.heldAt !== undefined);
      if (hasDropped && timeLeft > 1) setTimeout(forget, timeLeft).unref();
      else forget();
    });
  }

  of(identity: string | undefined): LastSeat | undefined {
    const seat = identity === undefined ? undefined : this.#byIdentity.get(identity);
    return seat?.room.admission.isOpen ? seat : undefined;
  }

  mayComeBack(applicant: Applicant, room: LiveRoom): boolean {
    if (room.admission.seats.isTakenBy(applicant)) return true;
    const seat = this.of(applicant.identity?.id);
    return seat?.room === room && seat.pass.applicant.player === applicant.player;
  }
}
