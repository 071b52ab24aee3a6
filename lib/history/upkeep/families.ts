/** A family is a session with its subagents at any depth. A sweep keeps or takes it whole. */

interface Member {
  id: string;
  parent?: string;
}

/** Groups sessions into families. A parent is named by its id alone, so namesakes are one family. */
export function familiesOf<T>(sessions: readonly T[], memberOf: (session: T) => Member): T[][] {
  const joined = new Map<string, string>();
  const headOf = (id: string): string => {
    while (joined.has(id)) id = joined.get(id)!;
    return id;
  };
  for (const { id, parent } of sessions.map(memberOf)) {
    // Parents may go round in a circle.
    if (parent && headOf(id) !== headOf(parent)) joined.set(headOf(id), headOf(parent));
  }
  return [...Map.groupBy(sessions, (session) => headOf(memberOf(session).id)).values()];
}
