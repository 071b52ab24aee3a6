/** The words that a newcomer would not know. Each page of help explains those that it uses. */
import { SOURCES } from "../sources/mod.ts";

interface Term {
  name: string;
  /** Matches a text that uses the term. */
  used: RegExp;
  meaning: string;
}

/** A meaning may use the terms that come after it. */
const TERMS: readonly Term[] = [
  {
    name: "ID",
    used: /\bID\b/,
    meaning: "A session's id, the start of one (8 characters or more to write), KIND:id, " +
      'ORIGIN/id, or "." for the session of the calling agent',
  },
  {
    name: "gate",
    used: /\bgate\b/,
    meaning: "A point where work needs a decision to go on: a check that allows or blocks a " +
      "step, a question, or the review of a plan",
  },
  {
    name: "merge",
    used: /\bmerge\b/,
    meaning: "A step in landing the session's pull request: ready, started or merged",
  },
  {
    name: "planning",
    used: /\bplanning\b/,
    meaning: "A session that works a goal out by questions and answers. It has a status, a " +
      "count of iterations and an artifacts folder for its documents. It need not have a plan",
  },
  {
    name: "plan",
    used: /\bplans?\b/,
    meaning: "The one Markdown document of a session that a person reviews. Each change is a " +
      "numbered revision, which the person approves or rejects: that is the verdict",
  },
  {
    name: "turn",
    used: /\bturns?\b/,
    meaning: "A prompt, and all that the agent does until it stops for the next one",
  },
  {
    name: "active path",
    used: /\bactive path\b/,
    meaning: "The messages that lead to the active node, which is the conversation as a model " +
      "would be given it",
  },
  {
    name: "node",
    used: /\bnodes?\b/i,
    meaning: "A message in a session's tree of branches. The next message goes under the " +
      "active node",
  },
  {
    name: "warm-up",
    used: /\bwarm-ups?\b/,
    meaning: "A session that a tool started by itself, with no work in it",
  },
  {
    name: "block",
    used: /\bblock\b(?= *[,`]|$)/m,
    meaning: "A window of five hours, such as subscriptions count their limits in",
  },
  {
    name: "ATIF",
    used: /\bATIF\b/,
    meaning: "The Agent Trajectory Interchange Format: a session as JSON, for evaluation tools",
  },
  {
    name: "MCP",
    used: /\bMCP\b/,
    meaning: "The Model Context Protocol, by which an agent calls another program's tools",
  },
  {
    name: "origin",
    used: /\borigins?\b/,
    meaning: 'Where a session is: "local", or another machine or home folder that config.json ' +
      "in the store names",
  },
  {
    name: "source",
    used: /\bsources?\b/,
    meaning: "A tool whose logs logbook reads. Its KIND is one of " +
      SOURCES.map(({ kind }) => kind).join(", "),
  },
  {
    name: "csf",
    used: /\bcsf\b/,
    meaning: "A harness that runs agents on tickets (candacelabs/csf)",
  },
  { name: "rune", used: /\brune\b/, meaning: "A coding agent (khang859/rune)" },
  {
    name: "ralph",
    used: /\bralph\b/,
    meaning: "A tool that runs agents in a loop (mikeyobrien/ralph-orchestrator)",
  },
];

/** The name and meaning of each term that the text uses, or that one of those meanings uses. */
export function termsIn(text: string): [name: string, meaning: string][] {
  const found: [string, string][] = [];
  let shown = text;
  for (const { name, used, meaning } of TERMS) {
    if (!used.test(shown)) continue;
    found.push([name, meaning]);
    shown += `\n${meaning}`;
  }
  return found;
}
