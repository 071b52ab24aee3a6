import { basename, join, resolve } from "@std/path";
import { replaceFile } from "../../base/disk/write.ts";
import { mapLazily } from "../../base/iterables.ts";
import { fs, os } from "../../base/platform/mod.ts";
import { toBytes, withCommas } from "../../base/text.ts";
import { toUtc } from "../../base/time.ts";
import type { Role } from "../../events/types.ts";
import { Store } from "../../store/store.ts";
import {
  EXPORT_FORMATS,
  type ExportFormat,
  formatOfFile,
} from "../../transcripts/export_formats.ts";
import {
  findAgentsDir,
  NoProjectError,
  type Transcript,
  TRANSCRIPT_DIR_NAME,
} from "../../transcripts/files.ts";
import { readTranscript, type TranscriptSummary } from "../../transcripts/read.ts";
import type { Command, Flag } from "../command.ts";
import { describeError } from "../errors.ts";
import { clock, costText, minute, ROLE_STYLES } from "../format.ts";
import { type Line, report, stderr, stdout, styled } from "../output.ts";
import { fields, table } from "../table.ts";
import { NO_REDACT_FLAG, requireWholeIfChosen } from "./shared.ts";

const AGENTS_DIR_FLAG: Flag = {
  value: "DIR",
  help: "The project's .agents folder (default: found upward)",
};

export const TRANSCRIPT_COMMANDS: Command[] = [
  {
    name: "transcript save",
    args: "ID",
    summary: "Save a transcript in the project, and print its path",
    details: "It goes to .agents/sessions, and saving again replaces it. " +
      "With no .agents folder, nothing is saved. Common secrets are masked.",
    example: "cart-fix",
    flags: { "agents-dir": AGENTS_DIR_FLAG, "no-redact": NO_REDACT_FLAG },
    async run({ logbook, args: [name], flags }) {
      const session = await logbook.session(name, "read");
      requireWholeIfChosen(name, session);
      const options = { agentsDir: flags.text("agents-dir"), redact: !flags.on("no-redact") };
      const path = await session.saveTranscript(options).catch(withoutProject) || null;
      await report(flags.on("json"), { path }, () => path ? [path] : []);
    },
  },
  {
    name: "transcript list",
    summary: "List the project's transcripts, newest first",
    example: "",
    flags: { "agents-dir": AGENTS_DIR_FLAG },
    async run({ logbook, flags }) {
      const options = { agentsDir: flags.text("agents-dir") };
      const list = await logbook.transcripts(options).catch(withoutProject);
      if (flags.on("json")) stdout.json(list ?? []);
      else if (list?.length) stdout.lines(await transcriptTable(list));
      else if (list) stderr.line("No transcripts yet: `logbook transcript save ID` saves one.");
    },
  },
  {
    name: "transcript show",
    args: "FILE",
    summary: "Show a saved transcript",
    details: "FILE is a path, or a name from `transcript list`.",
    example: "2026-05-02T12-30-15Z.json",
    flags: { "agents-dir": AGENTS_DIR_FLAG },
    async run(call) {
      const [file] = call.args;
      const isName = basename(file) === file && !fs.exists(file);
      const folder = isName && (call.flags.text("agents-dir") ?? findAgentsDir(os.cwd()));
      const transcript = await readTranscript(
        folder ? join(folder, TRANSCRIPT_DIR_NAME, file) : file,
      );
      await report(call.flags.on("json"), transcript, () => transcriptLines(transcript));
    },
  },
  {
    name: "transcript export",
    args: "ID",
    summary: "Export a session as Markdown, HTML or an ATIF trajectory",
    details: "Common secrets are masked. That is best effort, so read it before you share it.",
    example: "cart-fix -o cart-fix.html",
    flags: {
      format: {
        value: "FORMAT",
        choices: EXPORT_FORMATS,
        help: "By default md; html for FILE.html, atif for FILE.json",
      },
      output: { short: "o", value: "FILE", help: "Write to a file, and print its path" },
      "no-redact": NO_REDACT_FLAG,
    },
    async run({ logbook, args: [name], flags }) {
      const output = flags.text("output");
      const format = flags.text<ExportFormat>("format") ?? formatOfFile(output ?? "");
      const path = output && output !== "-" ? resolve(output) : undefined;
      if (path) {
        const { checkDestination } = await import("../../transcripts/destination.ts");
        await checkDestination(new Store({ dir: logbook.dir, from: flags.list("from") }), path);
      }
      const pieces = await (await logbook.session(name, "read")).export({
        format,
        redact: !flags.on("no-redact"),
      });
      if (!path) {
        return flags.on("json")
          ? stdout.jsonWithText({ format }, "content", pieces)
          : stdout.verbatim(pieces);
      }
      await replaceFile(fs.disk, path, mapLazily(pieces, toBytes));
      await report(flags.on("json"), { format, path }, () => [path]);
    },
  },
];

/** Being outside a project is reported, but is no failure. */
function withoutProject(error: unknown): undefined {
  if (!(error instanceof NoProjectError)) throw error;
  stderr.line(`logbook: ${describeError(error)}`);
}

function transcriptTable(list: readonly TranscriptSummary[]): Promise<Line[]> {
  return table(list, [
    { title: "FILE", cell: ({ path }) => basename(path) },
    { title: "ENDED", dropOrder: 2, cell: ({ ended_at }) => minute(ended_at) },
    { title: "MODEL", dropOrder: 3, cell: ({ model }) => model },
    { title: "MESSAGES", right: true, dropOrder: 1, cell: (row) => `${row.message_count}` },
    { title: "PREVIEW", shrinksTo: 20, cell: ({ preview }) => preview },
  ]);
}

function costOf({ cost_usd, estimated_usd = 0, unpriced }: Transcript["usage"]): string {
  const cost = costText({ cost_usd, estimated_usd });
  return unpriced && estimated_usd === 0 ? `at least ${cost}` : cost;
}

function transcriptLines({ started_at, ended_at, model, messages, usage }: Transcript): Line[] {
  const tokens = `${withCommas(usage.input_tokens)} in, ${withCommas(usage.output_tokens)} out`;
  const lines = fields([
    ["started", clock(toUtc(started_at))],
    ["ended", clock(toUtc(ended_at))],
    ["model", model],
    ["usage", `${tokens}, ${costOf(usage)}`],
  ]);
  for (const { role, text, tool_name, tool_args, tool_preview } of messages ?? []) {
    const style = Object.hasOwn(ROLE_STYLES, role) ? ROLE_STYLES[role as Role] : "dim";
    lines.push("", styled(style, tool_name ? `${role} ${tool_name}` : role));
    for (const part of [text, tool_args, tool_preview]) {
      if (part) lines.push(part);
    }
  }
  return lines;
}
