const NOBODY: ReadonlySet<never> = new Set();

/** Named groups of members. A group exists only while it has some. */
export class Groups<Member> {
  readonly #members = new Map<string, Set<Member>>();
  readonly #memberships = new Map<Member, Set<string>>();

  membersOf(group: string): ReadonlySet<Member> {
    return this.#members.get(group) ?? NOBODY;
  }

  add(group: string, member: Member): void {
    this.#members.set(group, (this.#members.get(group) ?? new Set<Member>()).add(member));
    this.#memberships.set(member, (this.#memberships.get(member) ?? new Set<string>()).add(group));
  }

  delete(group: string, member: Member): void {
    const members = this.#members.get(group);
    if (members?.delete(member) && members.size === 0) this.#members.delete(group);
    this.#memberships.get(member)?.delete(group);
  }

  deleteEverywhere(member: Member): void {
    for (const group of this.#memberships.get(member) ?? NOBODY) this.delete(group, member);
    this.#memberships.delete(member);
  }
}
