import { InputError } from "../../base/errors.ts";
import { MAX_PLAN_BYTES } from "../../base/limits.ts";
import type { WaitOptions } from "../../base/wait.ts";
import type { PlanState } from "../../events/review.ts";
import type { Plan, PlanText } from "../../plans/plan.ts";
import type { PlanRevision } from "../../plans/plan_fold.ts";
import { type Call, type Command, EXIT, type Flag } from "../command.ts";
import { type Flags, parseCount } from "../flags.ts";
import { DIFF_STYLES, minute } from "../format.ts";
import { documentFrom, fileText, textFrom } from "../input.ts";
import { type Line, report, stderr, stdout, type Style, styled } from "../output.ts";
import { edit } from "../shell.ts";
import { table } from "../table.ts";
import { optionalWaitIn, TIMEOUT_FLAG } from "./shared.ts";

const REVISION_FLAG: Flag = { value: "N", help: "The revision that you read" };
const STATE_STYLES: Record<PlanState, Style> = {
  draft: "dim",
  ready: "yellow",
  approved: "green",
  rejected: "red",
};

export const PLAN_COMMANDS: Command[] = [
  {
    name: "plan write",
    args: "ID [TEXT]",
    summary: "Replace a session's plan, and print its path",
    details: "The session is created if need be. The same text again changes nothing.",
    example: "cart-fix --file plan.md",
    flags: {
      file: { value: "F", help: "Read the plan from a file" },
      "if-revision": {
        value: "N",
        help: "Refuse unless the plan is at this revision (0: none yet)",
      },
    },
    async run({ logbook, args: [name, text], flags }) {
      const file = flags.text("file");
      if (file !== undefined && text !== undefined) {
        throw new InputError("Cannot use TEXT with --file: choose one");
      }
      const ifRevision = flags.count("if-revision");
      const plan = await logbook.plan(name);
      const content = file === undefined
        ? await documentFrom(text, "the plan", MAX_PLAN_BYTES)
        : await fileText(file, MAX_PLAN_BYTES);
      const written = await plan.write(content, { ifRevision });
      await report(flags.on("json"), written, () => [written.path]);
    },
  },
  {
    name: "plan show",
    args: "ID",
    summary: "Print the plan verbatim",
    example: "cart-fix",
    flags: { revision: { value: "N", help: "An earlier revision" } },
    async run({ logbook, args: [name], flags }) {
      const plan = await (await logbook.reachPlan(name, "read")).read(flags.count("revision"));
      const lastFeed = stdout.isTerminal && !plan.content.endsWith("\n") ? "\n" : "";
      if (flags.on("json")) stdout.json(plan);
      else stdout.verbatim([plan.content, lastFeed]);
    },
  },
  {
    name: "plan path",
    args: "ID",
    summary: "Print the path of the plan's file",
    example: "cart-fix",
    async run({ logbook, args: [name], flags }) {
      const path = await (await logbook.plan(name, "read")).path();
      await report(flags.on("json"), { path }, () => [path]);
    },
  },
  {
    name: "plan edit",
    args: "ID",
    summary: "Open the plan in $VISUAL or $EDITOR",
    details: "A change makes a new draft.",
    example: "cart-fix",
    async run({ logbook, args: [name], flags }) {
      const plan = await logbook.plan(name);
      const { path } = await plan.sync();
      await edit(path);
      await report(flags.on("json"), await plan.sync());
    },
  },
  {
    name: "plan ready",
    args: "ID",
    summary: "Put the plan in the inbox for review",
    details: "With --wait it prints the verdict's comment, and a rejection exits with code 6.",
    example: ". --wait --timeout 1h",
    flags: { wait: { help: "Wait for the verdict" }, timeout: TIMEOUT_FLAG },
    async run({ logbook, args: [name], flags }) {
      const wait = optionalWaitIn(flags);
      const plan = await logbook.plan(name);
      const ready = await plan.ready();
      return wait ? awaitVerdict(flags, plan, wait, ready) : report(flags.on("json"), ready);
    },
  },
  {
    name: "plan approve",
    args: "ID [TEXT]",
    summary: "Approve the plan that is ready",
    details: "If the plan was replaced while it waited for review, --revision is required.",
    example: "cart-fix --revision 2",
    flags: {
      revision: REVISION_FLAG,
      "accept-edits": { help: "Let Claude Code edit files without asking, in this session" },
    },
    run: (call) => decide(call, "approve"),
  },
  {
    name: "plan reject",
    args: "ID [TEXT]",
    summary: "Reject the plan that is ready, with a comment",
    example: 'cart-fix "Add a test first"',
    flags: { revision: REVISION_FLAG },
    run: (call) => decide(call, "reject"),
  },
  {
    name: "plan history",
    args: "ID",
    summary: "List the revisions, with verdicts and comments",
    example: "cart-fix",
    async run({ logbook, args: [name], flags }) {
      const history = await (await logbook.plan(name, "read")).history();
      await report(flags.on("json"), history, () => historyTable(history));
    },
  },
  {
    name: "plan diff",
    args: "ID [A] [B]",
    summary: "Show what changed between revisions",
    details: "By default, from the last verdict to now. Revision 0 is empty.",
    example: "cart-fix 1 2",
    async run({ logbook, args: [name, ...revisions], flags }) {
      const [from, to] = revisions.map((text) => parseCount(text, "a revision"));
      const change = await (await logbook.reachPlan(name, "read")).diff(from, to);
      await report(flags.on("json"), change, () => diffLines(change.diff));
    },
  },
];

function diffLines(diff: string): Line[] {
  return diff.split("\n").slice(0, -1).map((line) => styled(DIFF_STYLES[line[0]], line));
}

function historyTable(history: readonly PlanRevision[]): Promise<Line[]> {
  return table(history, [
    { title: "REVISION", right: true, cell: ({ revision }) => `${revision}` },
    { title: "WRITTEN", cell: ({ time, edited }) => `${minute(time)}${edited ? " by hand" : ""}` },
    { title: "STATE", cell: ({ state }) => styled(STATE_STYLES[state], state) },
    { title: "COMMENT", shrinksTo: 20, cell: ({ comment }) => comment ?? "" },
  ]);
}

async function decide(
  { logbook, args: [name, text], flags }: Call,
  verdict: "approve" | "reject",
): Promise<void> {
  const revision = flags.count("revision");
  const comment = text === undefined ? undefined : await textFrom(text, "the comment");
  const plan = await logbook.reachPlan(name);
  const decided = verdict === "approve"
    ? await plan.approve({ revision, comment, acceptEdits: flags.on("accept-edits") })
    : await plan.reject({ revision, comment });
  await report(flags.on("json"), decided);
}

/** Prints the verdict, and gives its exit code. `asked` is the text that was put up for review. */
export async function awaitVerdict(
  flags: Flags,
  plan: Plan,
  options: WaitOptions,
  asked?: PlanText,
): Promise<number> {
  const decided = await plan.wait(options);
  if (flags.on("json")) stdout.json(decided);
  else if (decided.comment) stdout.verbatim([`${decided.comment}\n`]);
  if (asked && asked.revision !== decided.revision) {
    stderr.line(`The verdict is on revision ${decided.revision}, so read the plan again.`);
  }
  return decided.state === "approved" ? 0 : EXIT.rejected;
}
