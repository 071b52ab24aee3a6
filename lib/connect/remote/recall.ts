/** `recall` over all machines. */
import { compareTimes } from "../../base/time.ts";
import { addFrequencies } from "../../history/recall/frequencies.ts";
import {
  limitOf,
  recall as recallHere,
  type RecallHit,
  type RecallOptions,
} from "../../history/recall/recall.ts";
import { eachSessionOnce } from "./copies.ts";
import type { Round } from "./round.ts";

/** A word is worth more the rarer it is, so the machines first agree on how rare each one is. */
export async function recall(
  round: Round,
  text: string,
  options: RecallOptions,
): Promise<RecallHit[]> {
  const limit = limitOf(options);
  if (round.others.length === 0 || limit === 0) return await recallHere(round.store, text, options);
  const parts = await round.ask((machine, stop) => machine.frequencies(text, options, stop), []);
  const all = addFrequencies(parts.flat());
  const hits = await round.ask((machine, stop) => machine.recall(text, options, all, stop), []);
  const lists = hits.map((list) => list.map((hit) => ({ ...hit, id: hit.session, hit })));
  return (await eachSessionOnce(round, lists)).map(({ hit }) => hit)
    .sort((a, b) => b.score - a.score || compareTimes(b.time ?? "", a.time ?? ""))
    .slice(0, limit);
}
