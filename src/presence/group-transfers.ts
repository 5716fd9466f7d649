import type { Application, GroupGrant } from '../admission/index.js';
import { defineService } from '../plugins/index.js';
import type { Refusal } from '../wire/index.js';

/** An online player's id, or the application of a client that waits in the lobby. */
export type GroupMember = string | Application;

/** Moves groups, from any process. `Presence.transfer` is the case with no client from the lobby. */
export interface GroupTransfers {
  /** What a transfer of this online player would apply with, for checks that come before a channel is chosen. */
  applicationOf(player: string): Promise<Application | Refusal>;
  /**
   * Reserves a seat for every member or for none, and then transfers those who are online. The grants are in the
   * members' order, and the caller passes on those of the lobby's clients. With `unlessDropped`, a member
   * whose connection has dropped is refused, where otherwise they follow when they resume. It never rejects.
   */
  move(members: GroupMember[], channel: string, options?: { unlessDropped?: boolean }): Promise<GroupGrant>;
}

export const GroupTransfers = defineService<GroupTransfers>('realmgate.group-transfers');
