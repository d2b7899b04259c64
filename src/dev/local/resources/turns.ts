/** A waiting line in which groups take turns, and the members of one group keep their order. */
export interface Turns<Member> {
  add(member: Member): void;
  delete(member: Member): void;
  /** Takes the next member: from the group with the fewest being served, and among those the one that waited longest. */
  take(beingServed: readonly Member[]): Member | undefined;
}

/** An empty line. */
export function createTurns<Member>(groupOf: (member: Member) => string): Turns<Member> {
  // A Map keeps the order of insertion, so the group whose last turn was longest ago comes first. None is empty.
  const groups = new Map<string, Set<Member>>();
  return {
    add(member) {
      const group = groupOf(member);
      groups.set(group, (groups.get(group) ?? new Set<Member>()).add(member));
    },
    delete(member) {
      const members = groups.get(groupOf(member));
      if (members?.delete(member) && members.size === 0) groups.delete(groupOf(member));
    },
    take(beingServed) {
      const load = (group: string): number => beingServed.filter((member) => groupOf(member) === group).length;
      const [next] = [...groups].sort(([a], [b]) => load(a) - load(b));
      if (!next) return undefined;
      const [group, members] = next;
      const [first] = members;
      members.delete(first as Member);
      groups.delete(group);
      if (members.size > 0) groups.set(group, members);
      return first;
    },
  };
}
