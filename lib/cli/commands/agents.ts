/** The commands that connect agents and other machines to logbook. */
import { causeOf, InputError } from "../../base/errors.ts";
import { asText, parseJson } from "../../base/json.ts";
import type { Command } from "../command.ts";
import { warningText } from "../format.ts";
import { documentFrom, stdinChunks } from "../input.ts";
import { stderr, stdout } from "../output.ts";
import { forwardSignals } from "../signals.ts";
import { printWarning } from "../warnings.ts";
import { NEW_SESSION_FLAGS, newSessionIn, NO_REDACT_FLAG } from "./shared.ts";

/** With this exit code, a hook in the background wakes Claude Code. */
const WAKE_CODE = 2;

export const AGENT_COMMANDS: Command[] = [
  {
    name: "run",
    args: "-- COMMAND…",
    summary: "Run an agent as a session",
    details:
      "It sets LOGBOOK_SESSION and LOGBOOK_DIR, passes on the terminal, signals and the exit " +
      "code, and saves a transcript if the project has .agents. A tool whose logs logbook " +
      "reads, such as Claude Code, does not need it.",
    example: "--agent builder -- ./agent.sh",
    flags: { ...NEW_SESSION_FLAGS, "no-redact": NO_REDACT_FLAG },
    async run({ logbook, args, flags }) {
      const options = { ...newSessionIn(flags), redact: !flags.on("no-redact") };
      return (await logbook.run(args, { ...options, onStart: forwardSignals })).code;
    },
  },
  {
    name: "mcp",
    summary: "Serve plans, questions and search over MCP on stdio",
    details: "No tool can approve a plan. The session comes from --session, $LOGBOOK_SESSION or " +
      "the client, or else is a new one.",
    example: "--all-projects",
    flags: {
      session: { value: "ID", help: "The session that the tools write to" },
      "no-sweep": { help: "Do not sweep old plan files at the start" },
      "all-projects": { help: "Let the agent search and read sessions of other projects" },
      timeout: { value: "AGE", help: "How long one call waits for a person (default: 50s)" },
    },
    async run({ logbook, flags }) {
      const options = {
        session: flags.text("session"),
        allProjects: flags.on("all-projects"),
        waitMs: flags.age("timeout"),
      };
      if (!flags.on("no-sweep")) {
        const { errors } = await logbook.sweep();
        for (const error of errors) printWarning(warningText(error));
      }
      await logbook.serveMcp(options);
    },
  },
  {
    name: "remote",
    summary: "Answer another machine's logbook on stdio",
    details: "That logbook runs this through ssh, once its config.json names this machine. It " +
      "reads this machine's own sessions, and asks no further machine.",
    example: "",
    run: ({ logbook }) => logbook.serveRemote(stdinChunks(), (text) => stdout.verbatim([text])),
  },
  {
    name: "hook",
    summary: "Put a tool's permissions, plans and questions in the inbox",
    details: "Tools run this after `logbook setup`. A fault in it is " +
      "reported on stderr, and neither blocks nor approves anything.",
    example: "--transcripts",
    flags: {
      transcripts: { help: "Save a transcript at SessionEnd, if the project has .agents" },
      "no-redact": NO_REDACT_FLAG,
      "next-prompt": {
        help: "Wait for `session send`, then print the prompt on stderr and exit 2",
      },
      background: { help: "Wait for a reply to Codex's dialog; only for a hook that is async" },
      timeout: { value: "AGE", help: "Leave the reply to the tool's own dialog after this long" },
    },
    neverFails: true,
    async run({ logbook, flags }) {
      const options = {
        transcripts: flags.on("transcripts"),
        redact: !flags.on("no-redact"),
        nextPrompt: flags.on("next-prompt"),
        background: flags.on("background"),
        timeoutMs: flags.age("timeout"),
      };
      const payload = payloadIn(await documentFrom(undefined, "the hook's input"));
      const reply = await logbook.hook(payload, options);
      if (!reply) return;
      if (!options.nextPrompt) return stdout.jsonLines([reply]);
      stderr.verbatim([asText(reply.prompt)]);
      return WAKE_CODE;
    },
  },
];

function payloadIn(text: string): unknown {
  try {
    return parseJson(text);
  } catch (error) {
    throw new InputError(`Cannot read the hook's input as JSON: ${causeOf(error)}`);
  }
}
