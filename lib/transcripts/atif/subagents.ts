/** Finds a session's subagents, and the tool calls that started them. */
import { leavesOf } from "../../base/json.ts";
import { compareTimes } from "../../base/time.ts";
import { spokenText } from "../../events/content.ts";
import type { SubagentTask } from "../../events/types.ts";
import { type Bodies, withContent } from "../../sessions/bodies.ts";
import { childrenOf } from "../../sessions/children.ts";
import { Handle } from "../../store/handle.ts";
import { activeBranch, type Branch } from "../branch.ts";
import type { ObservationResult } from "./types.ts";

/** A session with its subagents, oldest first. */
export interface Family {
  branch: Branch;
  children: Family[];
  /** The subagents that have no session of their own. */
  tasks: SubagentTask[];
}

/** `seen` holds the ids that are taken already, since damaged logs can be each other's parents. */
export async function familyOf(
  handle: Handle,
  bodies: Bodies,
  seen: Set<string> = new Set([handle.entry.id]),
): Promise<Family> {
  const branch = await activeBranch(handle, bodies);
  const children: Family[] = [];
  for (const { entry } of await childrenOf(handle.store, branch.overview)) {
    if (seen.has(entry.id)) continue;
    seen.add(entry.id);
    children.push(await familyOf(new Handle(handle.store, entry), bodies, seen));
  }
  return { branch, children, tasks: branch.tasks.filter(({ task_id }) => !seen.has(task_id)) };
}

interface Subagent {
  id: string;
  prompt: string;
  created: string;
}

type References = ObservationResult["subagent_trajectory_ref"];

/** Events do not say which call started a subagent, so that is told from prompts and times. */
export class SubagentLinks {
  readonly #unlinked: Subagent[];

  constructor(children: readonly Family[]) {
    this.#unlinked = children.map(({ branch }) => ({
      id: branch.overview.entry.id,
      prompt: firstOwnPrompt(branch),
      created: branch.overview.summary.created,
    }));
  }

  /** The next subagent whose first prompt is in the input of a call made at `time`. */
  promptedBy(input: unknown, time = ""): References {
    if (this.#unlinked.length === 0) return undefined;
    const texts = leavesOf(input);
    return this.#take(({ prompt, created }) =>
      prompt !== "" && texts.includes(prompt) && compareTimes(created, time) >= 0
    );
  }

  /** A subagent whose log shows no prompt, and begins between a call and its result. */
  startedBetween(start = "", end = ""): References {
    return this.#take(({ prompt, created }) =>
      prompt === "" && compareTimes(start, created) < 0 && compareTimes(created, end) < 0
    );
  }

  #take(matches: (subagent: Subagent) => boolean): References {
    const at = this.#unlinked.findIndex(matches);
    if (at < 0) return undefined;
    const [{ id }] = this.#unlinked.splice(at, 1);
    return [{ trajectory_id: id, session_id: id }];
  }
}

function firstOwnPrompt({ tree, inherited }: Branch): string {
  const node = tree.nodes.find(({ role }, at) => at >= inherited && role === "user");
  return node ? spokenText(withContent(node).content) : "";
}
