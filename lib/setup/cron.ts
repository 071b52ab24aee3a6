/** Has `archive` run each hour and `sweep` each night. */
import { causeOf, InputError, LogbookError } from "../base/errors.ts";
import { shellWord, toBytes } from "../base/text.ts";
import { gather } from "../disk/read.ts";
import { fs, os } from "../platform/mod.ts";
import { OWN } from "../sources/logbook.ts";
import type { Store } from "../store/store.ts";
import { backUp } from "./files.ts";
import { ownCall } from "./own_command.ts";
import type { SetupChange, SetupOptions, SetupStep } from "./types.ts";

type Options = Required<SetupOptions>;

const JOBS = [
  { name: "archive", cron: "17 * * * *", schtasks: "/SC HOURLY /ST 00:17" },
  { name: "sweep", cron: "43 3 * * *", schtasks: "/SC DAILY /ST 03:43" },
];

/** The schedule, as `@daily` or five fields, and then the command. */
const CRON_LINE = /^(\s*(?:@\w+|[\d*]\S*(?:\s+\S+){4}))\s+(.*)$/;

export function cronSteps(store: Store, { command, system }: Options): SetupStep[] {
  if (system !== "windows") {
    const lines = JOBS.map(({ name, cron }) => cronLine(store, command, cron, name));
    return [{ where: "Add with `crontab -e`", text: lines.join("\n") }];
  }
  // A task has the user's variables, so it needs no `--from`, and /TR takes only 261 characters.
  const lines = JOBS.map(({ name, schtasks }) => {
    const task = [...command, name, "--quiet", "--dir", store.dir]
      .map((word) => /^[\w:\\/.-]+$/.test(word) ? word : `\\"${word}\\"`).join(" ");
    return `schtasks /Create /F /TN "logbook ${name}" ${schtasks} /TR "${task}"`;
  });
  return [{ where: "Run in the Command Prompt", text: lines.join("\n") }];
}

export async function changeCrontab(
  store: Store,
  { command, system }: Options,
  isWanted: boolean,
): Promise<SetupChange> {
  if (system === "windows") {
    const advice = isWanted
      ? "run the lines that `logbook setup cron` prints"
      : `run ${JOBS.map(({ name }) => `\`schtasks /Delete /TN "logbook ${name}"\``).join(" and ")}`;
    throw new InputError(`Cannot change the crontab: Windows has none, so ${advice}`);
  }
  const before = await readCrontab(store);
  const { text, notes } = editCrontab(store, command, before, isWanted);
  if (text === before) return { path: "crontab", action: "unchanged", backup: null, notes };
  const backup = before ? await backUp(store.disk, store.path("crontab"), before) : null;
  const { code, errors } = await crontab(store, "-", text);
  if (code !== 0) throw failure(errors || `crontab ended with code ${code}`);
  return { path: "crontab", action: before ? "updated" : "created", backup, notes };
}

/** A job of ours keeps its place and its schedule, and a second one of its kind is removed. */
function editCrontab(
  store: Store,
  command: readonly string[],
  before: string,
  isWanted: boolean,
): { text: string; notes: string[] } {
  const missing = new Map(isWanted ? JOBS.map(({ name, cron }) => [name, cron]) : []);
  const notes: string[] = [];
  let text = before.replace(/^(.*)(\n?)/gm, (unchanged, line: string, end: string) => {
    const job = jobIn(line, command);
    if (!job) return unchanged;
    const isFirst = missing.delete(job.name);
    // A second sweep beside the person's own could delete what theirs is set to keep.
    if (job.isCustomized) {
      notes.push(`Your own ${job.name} job stays as it is: ${line}`);
      return unchanged;
    }
    return isFirst ? cronLine(store, command, job.when, job.name) + end : "";
  });
  for (const [name, when] of missing) {
    if (/[^\n]$/.test(text)) text += "\n";
    text += `${cronLine(store, command, when, name)}\n`;
  }
  return { text, notes };
}

/** Reads a line as one of our jobs. More flags, a pipe or a redirection make it customized. */
function jobIn(
  line: string,
  command: readonly string[],
): { name: string; when: string; isCustomized: boolean } | undefined {
  const [, when, written] = CRON_LINE.exec(line) ?? [];
  if (written === undefined) return undefined;
  const shellLine = written.replaceAll("\\%", "%");
  const whole = ownCall(shellLine, command);
  const call = whole ?? ownCall(shellLine.replace(/\s*[|&;<>#].*/, ""), command);
  if (!call || !JOBS.some(({ name }) => name === call.name)) return undefined;
  return { name: call.name, when, isCustomized: !whole || call.added.length > 0 };
}

function cronLine(store: Store, command: readonly string[], when: string, name: string): string {
  const from = rootsFor(store).flatMap((choice) => ["--from", choice]);
  const words = [...command, name, "--quiet", ...from, "--dir", store.dir];
  // In a crontab, a bare % ends the command.
  return `${when} ${words.map(shellWord).join(" ").replaceAll("%", "\\%")}`;
}

/** A root that does not exist would be an error, so such a tool is left to its usual place. */
function rootsFor(store: Store): string[] {
  const live = store.places().filter(({ archived, theirStore }) => !archived && !theirStore);
  return [...Map.groupBy(live, ({ source }) => source.kind)].flatMap(([kind, places]) => {
    const present = places.filter(({ root }) => kind !== OWN && fs.exists(root));
    return present.length > 0 ? present.map(({ root }) => `${kind}=${root}`) : kind;
  });
}

async function readCrontab(store: Store): Promise<string> {
  const { code, output, errors } = await crontab(store, "-l");
  if (code === 0) return output;
  // To take any other failure for an empty crontab would wipe the person's jobs.
  if (/no crontab for|can't open .*No such file/i.test(errors)) return "";
  throw failure(errors || `crontab -l ended with code ${code}`);
}

async function crontab(
  store: Store,
  flag: string,
  input?: string,
): Promise<{ code: number; output: string; errors: string }> {
  const textOf = async (stream: ReadableStream<Uint8Array>): Promise<string> =>
    new TextDecoder("utf-8", { fatal: true }).decode(await gather(stream, Infinity));
  try {
    const child = await os.spawn("crontab", [flag], {
      env: { ...store.env as Record<string, string>, LC_ALL: "C" },
      stdin: input === undefined ? "null" : "piped",
      stdout: "piped",
      stderr: "piped",
    });
    const feed = async (text: string): Promise<void> => {
      const writer = child.stdin.getWriter();
      await writer.write(toBytes(text));
      await writer.close();
    };
    const [output, errors, { code }] = await Promise.all([
      textOf(child.stdout),
      textOf(child.stderr),
      child.status,
      // If it stops reading, its exit code says why.
      input !== undefined && feed(input).catch(() => {}),
    ]);
    return { code, output, errors: errors.trim() };
  } catch (error) {
    throw failure(os.codeOf(error) === "ENOENT" ? "crontab is not on the PATH" : causeOf(error));
  }
}

function failure(cause: string): LogbookError {
  return new LogbookError(
    `Cannot change the crontab: ${causeOf(cause)}; \`logbook setup cron\` prints the lines to add`,
  );
}
