/** The table of all commands, under the headings that `--help` gives them. */
import type { Command } from "../command.ts";
import { AGENT_COMMANDS } from "./agents.ts";
import { BLAME_COMMAND } from "./blame.ts";
import { OPEN_COMMAND } from "./open.ts";
import { PLAN_COMMANDS } from "./plan.ts";
import { PLANNING_COMMANDS } from "./planning.ts";
import { QUESTION_COMMANDS } from "./questions.ts";
import { READ_COMMAND } from "./read.ts";
import { RECALL_COMMAND } from "./recall.ts";
import { SEARCH_COMMAND } from "./search.ts";
import { SESSION_READ_COMMANDS } from "./session_read.ts";
import { SESSION_WRITE_COMMANDS } from "./session_write.ts";
import { TRANSCRIPT_COMMANDS } from "./transcript.ts";
import { UPKEEP_COMMANDS } from "./upkeep.ts";
import { USAGE_COMMANDS } from "./usage.ts";
import { WATCH_COMMANDS } from "./watch.ts";

export const SECTIONS: Record<string, readonly Command[]> = {
  Watching: [...WATCH_COMMANDS, OPEN_COMMAND, ...USAGE_COMMANDS],
  History: [RECALL_COMMAND, SEARCH_COMMAND, READ_COMMAND, BLAME_COMMAND],
  Sessions: [...SESSION_READ_COMMANDS, ...SESSION_WRITE_COMMANDS],
  Plans: PLAN_COMMANDS,
  Questions: QUESTION_COMMANDS,
  Planning: PLANNING_COMMANDS,
  Transcripts: TRANSCRIPT_COMMANDS,
  Upkeep: UPKEEP_COMMANDS,
  Agents: AGENT_COMMANDS,
};

export const COMMANDS: readonly Command[] = Object.values(SECTIONS).flat();
