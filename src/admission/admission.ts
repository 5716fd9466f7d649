import type { ChannelLease, ChannelRow } from '../directory/index.js';
import { defineService } from '../plugins/index.js';
import type { Refusal } from '../wire/index.js';
import type { ChannelAdmission, GroupGrant, SessionHost } from './channel-admission.js';
import type { Hook } from './hooks.js';
import type { LoginSteps } from './login-steps.js';
import type { Applicant, Pass } from './pass.js';
import type { Application, Grant, Identity, SeatProvider } from './seat-provider.js';

/** Decides who is let into channels. Plugins add checks of their own here, and reserve seats for groups. */
export interface Admission extends SeatProvider {
  /** Adds a check, which runs before a seat is taken. It may be slow, and must change nothing. Hooks run in load order. */
  check(hook: Hook<Applicant>): void;
  /**
   * Adds a step between taking the seat and the session. It may be slow; undo its work in `pass.onEnd`. For a transfer
   * it runs while the old session goes on, so that a refusal leaves the player there.
   */
  enter(hook: Hook<Pass>): void;
  /**
   * Checks each member of a group, and then reserves seats for all of them or for none, in a channel or room of any
   * process. They enter a room that is locked or private too, and no limit on their addresses applies.
   */
  reserveGroup(channel: string, applications: Application[]): Promise<GroupGrant>;
  /** @internal Makes joins into logins. The players plugin calls this. */
  setLogin(steps: LoginSteps): void;
  /** @internal Runs the checks alone, for a provider that has no seats of its own to give. */
  runChecks(channel: ChannelRow, application: Application): Promise<Refusal | undefined>;
  /** @internal The same, and gives the applicant as the checks left it. */
  checkApplicant(channel: ChannelRow, application: Application): Promise<Applicant | Refusal>;
  /** @internal Who an application's token says that the client is. */
  identify(channel: ChannelRow, application: Application): Promise<Identity | Refusal | undefined>;
  /**
   * @internal Gives a checked applicant a seat in the channel of this process that `choose` gives, in the step that
   * chooses.
   */
  reserveWhereChosen(
    applicant: Applicant,
    choose: () => ChannelAdmission | Refusal,
  ): Promise<(Grant & { channel: string }) | Refusal>;
  /**
   * @internal The refusal for an address that is banned. Whoever takes a client's request or connection asks this
   * first.
   */
  checkAddress(address: string): Refusal | undefined;
  /** @internal Sets the provider for other processes' channels, or for other people's. */
  setProvider(kind: 'remote' | 'external', provider: SeatProvider): void;
  /** @internal Starts giving out the seats of a channel that this process owns. */
  open(lease: ChannelLease, sessions: SessionHost): ChannelAdmission;
  /**
   * @internal From now on, whoever finds this channel unavailable waits for its next owner, and is passed on to that.
   */
  redirect(lease: ChannelLease, replaced: Promise<void>): void;
  /** @internal Stops giving out its seats. */
  close(lease: ChannelLease): void;
  /** @internal The provider for this process's own channels and no others. */
  readonly local: SeatProvider;
  /** @internal Counts a refusal that a client was given. */
  countRefusal(refusal: Refusal): void;
}

export const Admission = defineService<Admission>('admission');
