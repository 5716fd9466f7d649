import { randomUUID } from 'node:crypto';
import { Declined } from '../wire/index.js';
import type { Invitations } from './invitations.js';
import type { Party } from './parties.js';

interface PartyListDeps {
  mostMembers: number;
  invitations: Invitations;
  isOnline: (player: string) => boolean;
  onChange(party: Party | undefined, before: Party | undefined): void;
}

export const notLeader = (): Declined => new Declined('not_leader', "Only the party's leader can do that.");
const notInvited = () => new Declined('not_invited', 'There is no such invitation any more.');
const notMember = () => new Declined('not_member', 'That player is not in your party.');
const offline = () => new Declined('offline', 'That player is not online.');

/** Every party, and who may do what to one. Each change is one synchronous step. */
export class PartyList {
  readonly #byMember = new Map<string, Party>();
  readonly #deps: PartyListDeps;

  constructor(parties: Party[], deps: PartyListDeps) {
    this.#deps = deps;
    for (const party of parties) for (const member of party.members) this.#byMember.set(member, party);
  }

  of(player: string): Party | undefined {
    return this.#byMember.get(player);
  }

  invite(player: string, invited: string): void {
    const party = this.#partyLedBy(player);
    if (player === invited) throw new Declined('invalid', 'You cannot invite yourself.');
    if (!this.#deps.isOnline(invited)) throw offline();
    if (this.of(invited)) throw new Declined('in_party', 'That player is in a party already.');
    this.#checkSpace(party);
    this.#deps.invitations.add(player, invited);
  }

  join(player: string, inviter: string): void {
    const { invitations } = this.#deps;
    if (!invitations.has(inviter, player)) throw notInvited();
    if (this.of(player)) throw new Declined('in_party', 'Leave your party first.');
    const party = this.of(inviter);
    if (!party && !this.#deps.isOnline(inviter)) throw offline();
    this.#checkSpace(party);
    invitations.end(inviter, player);
    invitations.endAllFrom(player);
    const { id, members } = party ?? { id: randomUUID(), members: [inviter] };
    this.#replace(party, { id, leader: inviter, members: [...members, player] });
  }

  decline(player: string, inviter: string): void {
    this.#deps.invitations.end(inviter, player);
  }

  leave(player: string): void {
    this.#deps.invitations.endAllFrom(player);
    const party = this.of(player);
    if (!party) return;
    const members = party.members.filter((member) => member !== player);
    const leader = party.leader === player ? (members.find(this.#deps.isOnline) ?? members[0]) : party.leader;
    this.#replace(party, leader !== undefined && members.length > 1 ? { id: party.id, leader, members } : undefined);
  }

  remove(leader: string, member: string): void {
    const party = this.#partyLedBy(leader);
    if (this.#deps.invitations.end(leader, member)) return;
    if (!party?.members.includes(member)) throw notMember();
    this.leave(member);
  }

  promote(leader: string, member: string): void {
    const party = this.#partyLedBy(leader);
    if (!party?.members.includes(member)) throw notMember();
    if (member === leader) return;
    this.#deps.invitations.endAllFrom(leader);
    this.#replace(party, { ...party, leader: member });
  }

  /** Gives nothing for a player who is in no party, and declines one who is a mere member. */
  #partyLedBy(player: string): Party | undefined {
    const party = this.of(player);
    if (party && party.leader !== player) throw notLeader();
    return party;
  }

  #checkSpace(party: Party | undefined): void {
    if (party && party.members.length >= this.#deps.mostMembers) throw new Declined('party_full', 'The party is full.');
  }

  #replace(before: Party | undefined, party: Party | undefined): void {
    for (const member of before?.members ?? []) this.#byMember.delete(member);
    if (party) for (const member of party.members) this.#byMember.set(member, party);
    this.#deps.onChange(party, before);
  }
}
