/** The table of all commands. A file is loaded only when one of its commands is asked for. */
import type { Command } from "../command.ts";

interface CommandFile {
  /** The first word of each of its commands. */
  words: readonly string[];
  load(): Promise<Command | readonly Command[]>;
}

/** The files, under the headings that `--help` gives their commands. */
export const SECTIONS: Record<string, CommandFile[]> = {
  Watching: [
    {
      words: ["watch", "status", "tail", "inbox"],
      load: async () => (await import("./watch.ts")).WATCH_COMMANDS,
    },
    { words: ["open"], load: async () => (await import("./open.ts")).OPEN_COMMAND },
    {
      words: ["usage", "statusline"],
      load: async () => (await import("./usage.ts")).USAGE_COMMANDS,
    },
  ],
  History: [
    { words: ["recall"], load: async () => (await import("./recall.ts")).RECALL_COMMAND },
    { words: ["search"], load: async () => (await import("./search.ts")).SEARCH_COMMAND },
    { words: ["read"], load: async () => (await import("./read.ts")).READ_COMMAND },
    { words: ["blame"], load: async () => (await import("./blame.ts")).BLAME_COMMAND },
  ],
  Sessions: [
    {
      words: ["session"],
      load: async () => (await import("./session_read.ts")).SESSION_READ_COMMANDS,
    },
    {
      words: ["session"],
      load: async () => (await import("./session_write.ts")).SESSION_WRITE_COMMANDS,
    },
  ],
  Plans: [
    { words: ["plan"], load: async () => (await import("./plan.ts")).PLAN_COMMANDS },
  ],
  Questions: [
    {
      words: ["ask", "answer", "wait"],
      load: async () => (await import("./questions.ts")).QUESTION_COMMANDS,
    },
  ],
  Planning: [
    { words: ["planning"], load: async () => (await import("./planning.ts")).PLANNING_COMMANDS },
  ],
  Transcripts: [
    {
      words: ["transcript"],
      load: async () => (await import("./transcript.ts")).TRANSCRIPT_COMMANDS,
    },
  ],
  Upkeep: [
    {
      words: ["sweep", "archive", "check"],
      load: async () => (await import("./upkeep.ts")).UPKEEP_COMMANDS,
    },
  ],
  Agents: [
    {
      words: ["run", "mcp", "remote", "hook"],
      load: async () => (await import("./agents.ts")).AGENT_COMMANDS,
    },
    { words: ["setup"], load: async () => (await import("./setup.ts")).SETUP_COMMAND },
    {
      words: ["completions"],
      load: async () => (await import("./completions.ts")).COMPLETIONS_COMMAND,
    },
  ],
};

/** The commands that begin with `word`, and any others in their files. */
export function commandsFor(word: string | undefined): Promise<Command[]> {
  return load(Object.values(SECTIONS).flat().filter(({ words }) => words.includes(word ?? "")));
}

export function allCommands(): Promise<Command[]> {
  return load(Object.values(SECTIONS).flat());
}

export async function commandsByHeading(): Promise<Record<string, Command[]>> {
  const sections: Record<string, Command[]> = {};
  for (const [heading, files] of Object.entries(SECTIONS)) sections[heading] = await load(files);
  return sections;
}

async function load(files: readonly CommandFile[]): Promise<Command[]> {
  return (await Promise.all(files.map((file) => file.load()))).flat();
}
