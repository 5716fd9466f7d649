import type { ChannelRow, ChannelLease } from '../directory/index.js';
import { defineService } from '../plugins/index.js';
import type { Refusal } from '../wire/index.js';
import type { Application, Door } from './door.js';
import type { Hook } from './hooks.js';
import type { LocalDoor, Usher } from './local-door.js';
import type { LoginSteps } from './login-steps.js';
import type { Applicant, Pass } from './pass.js';

/** Lets clients into channels. As a door, it leads to whichever door a channel has. */
export interface Admission extends Door {
  /** Adds a check, which runs before a seat is taken. It may be slow, and must change nothing. Hooks run in load order. */
  check(hook: Hook<Applicant>): void;
  /**
   * Adds a step between taking the seat and the session. It may be slow; undo its work in `pass.onEnd`. For a transfer
   * it runs while the old session goes on, so that a refusal leaves the player there.
   */
  enter(hook: Hook<Pass>): void;
  /** Makes joins into logins. The players plugin calls this. */
  setLogin(steps: LoginSteps): void;
  /** Runs the checks alone, for a door that has no seats of its own to give. */
  screen(channel: ChannelRow, application: Application): Promise<Refusal | undefined>;
  /** The refusal for an address that is banned. Whoever takes a client's request or connection asks this first. */
  screenAddress(address: string): Refusal | undefined;
  /** Sets the door to other processes' channels, or to other people's. */
  route(kind: 'remote' | 'external', door: Door): void;
  /** Starts giving out the seats of a channel that this process has claimed. */
  open(claim: ChannelLease, usher: Usher): LocalDoor;
  /** Stops doing so. */
  close(claim: ChannelLease): void;
  /** The doors of this process's own channels and no others. */
  readonly local: Door;
  /** Counts a refusal that a client was given. */
  countRefusal(refusal: Refusal): void;
}

export const Admission = defineService<Admission>('admission');
