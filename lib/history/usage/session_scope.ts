/** What a usage report on one session covers. */
import { fold } from "../../store/fold.ts";
import type { Handle } from "../../store/handle.ts";
import { Costs } from "./costs.ts";
import { inOrderOfClaim, readScope, type Scope } from "./scope.ts";
import { TURNS } from "./turns.ts";

export async function sessionScope({ store, entry }: Handle, withTurns: boolean): Promise<Scope> {
  const { members, others } = await new Costs(store).familyOf(entry);
  const { sessions, skipped } = await readScope(store, members);
  for (const other of (await readScope(store, others)).sessions) {
    sessions.push({ ...other, onlyClaims: true });
  }
  // Counting the replies has told of any damage already.
  const state = withTurns && entry.log
    ? await fold(store, TURNS, entry.log, { warnings: "none" })
    : undefined;
  return { sessions: sessions.sort(inOrderOfClaim), skipped, turns: state?.turns };
}
