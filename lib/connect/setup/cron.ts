/** Has `archive` run each hour and `sweep` each night. */
import { InputError } from "../../base/errors.ts";
import { fs } from "../../base/platform/mod.ts";
import { shellWord } from "../../base/text.ts";
import {
  atHome,
  existing,
  leftOut,
  movingVariables,
  type Root,
  rootsOf,
  rootsOfJob,
} from "./cron_sources.ts";
import { type Job, jobLine, jobsIn, listsAllKinds, readCrontab, writeCrontab } from "./crontab.ts";
import { backUp } from "./files.ts";
import { isWrapped, namesStore, renewed, shellLine, valuesOf, withoutFlag } from "./own_command.ts";
import { assignmentIn, type Word } from "./shell_words.ts";
import type { SetupChange, SetupStep, Target } from "./types.ts";

const JOBS = {
  archive: { cron: "17 * * * * ", schtasks: "/SC HOURLY /ST 00:17" },
  sweep: { cron: "43 3 * * * ", schtasks: "/SC DAILY /ST 03:43" },
};
/** Marks a job for single folders, which would else be taken for the person's own. */
const MARK = " # logbook setup";

type Edited = { lines: string[]; notes: string[] };

export function cronSteps(target: Target): SetupStep[] {
  const { command, store, system } = target;
  if (system !== "windows") {
    return [{ where: "Add with `crontab -e`", text: withJobs([], target).lines.join("\n") }];
  }
  // A task has the user's variables, and /TR takes only 261 characters.
  const lines = Object.entries(JOBS).map(([name, { schtasks }]) => {
    const task = [...command, name, "--quiet", "--dir", store.dir]
      .map((word) => /^[\w:\\/.-]+$/.test(word) ? word : `\\"${word}\\"`).join(" ");
    return `schtasks /Create /F /TN "logbook ${name}" ${schtasks} /TR "${task}"`;
  });
  return [{ where: "Run in the Command Prompt", text: lines.join("\n") }];
}

export async function changeCrontab(
  target: Target,
  change: "write" | "remove",
  { dryRun = false } = {},
): Promise<SetupChange> {
  const { store, system } = target;
  if (system === "windows") {
    const deletions = Object.keys(JOBS).map((name) => `\`schtasks /Delete /TN "logbook ${name}"\``);
    const advice = change === "write"
      ? "run the lines that `logbook setup cron` prints"
      : `run ${deletions.join(" and ")}`;
    throw new InputError(`Cannot change the crontab: Windows has none, so ${advice}`);
  }
  const before = await readCrontab(store);
  const old = before ? before.replace(/\n$/, "").split("\n") : [];
  const { lines, notes } = (change === "write" ? withJobs : withoutJobs)(old, target);
  if (`${lines}` === `${old}`) return { path: "crontab", action: "unchanged", backup: null, notes };
  const action = before ? "updated" : "created";
  if (dryRun) return { path: "crontab", action, backup: null, notes };
  const backup = before ? await backUp(store.disk, store.path("crontab"), before) : null;
  await writeCrontab(store, lines.map((line) => `${line}\n`).join(""));
  return { path: "crontab", action, backup, notes };
}

/** Renews our jobs where they stand, and adds those that were never there. It removes no line. */
function withJobs(old: readonly string[], target: Target): Edited {
  const lines = [...old];
  const jobs = jobsIn(old, target);
  const ours = jobs.filter((job) => job.isOurs || isMarked(job));
  for (const job of ours.filter(({ isOn }) => isOn)) lines[job.index] = renewedLine(job, target);
  // The person is told of their own jobs that are on, and of ours that they turned off.
  const notes = jobs.filter((job) => ours.includes(job) ? !job.isOn : job.isOn)
    .map((job) => staysNote(job, old));

  const archives = jobs.filter(({ call }) => call.name === "archive");
  if (!archives.some((job) => job.isOurs || archivesAll(job))) {
    lines.push(newLine("archive", target));
  }
  // A second sweep beside the person's own could delete what theirs is set to keep.
  if (!old.some((line, index) => maySweep(line, jobs.find((job) => job.index === index)))) {
    if (!archives.some(({ isOurs }) => isOurs)) lines.push(newLine("sweep", target));
    else notes.push(`The sweep job was taken out, and stays out: ${newLine("sweep", target)}`);
  }
  const roots = rootsLeftOut(ours, jobsIn(lines, target), target);
  if (roots.length > 0) lines.push(newLine("archive", target, roots) + MARK);
  return { lines, notes };
}

function withoutJobs(old: readonly string[], target: Target): Edited {
  const isPlain = (job: Job): boolean =>
    job.isOurs && !isWrapped(job.call) && !job.input &&
    withoutFlag(withoutFlag(job.call, "--dir"), "--from").args
      .every(({ value }) => value === job.call.name || value === "--quiet");
  const jobs = jobsIn(old, target).filter(({ isOn }) => isOn);
  const gone = jobs.filter((job) => isPlain(job) || isMarked(job));
  return {
    lines: old.filter((_, index) => !gone.some((job) => job.index === index)),
    notes: jobs.filter((job) => !gone.includes(job)).map((job) => staysNote(job, old)),
  };
}

function archivesAll({ call, isOn, usesStore }: Job): boolean {
  return isOn && usesStore && !call.args.some(({ value }) => /^--(from|origin)/.test(value));
}

function isMarked({ call, usesStore }: Job): boolean {
  return usesStore && call.after === MARK;
}

function staysNote(job: Job, lines: readonly string[]): string {
  const { call: { name }, index, isOn } = job;
  const whose = isForOtherStore(job) ? `The ${name} job of another store` : `Your own ${name} job`;
  return `${whose} stays ${isOn ? "as it is" : "turned off"}: ${lines[index]}`;
}

function isForOtherStore({ call, usesStore }: Job): boolean {
  return !usesStore && namesStore(call);
}

/** A line that cannot be read as a job, such as `cd x && logbook sweep`, may be one too. */
function maySweep(line: string, job: Job | undefined): boolean {
  if (!job) return /^[^#]*logbook.*\ssweep\b/.test(line);
  return job.call.name === "sweep" && !isForOtherStore(job);
}

/** A job names no source unless asked to, so that it also reads those of later releases. */
function newLine(name: keyof typeof JOBS, target: Target, roots?: readonly Root[]): string {
  const { command, store, system } = target;
  const from = roots?.map(({ kind, path }) => `${kind}=${path}`) ?? pickedChoices(target);
  const flags = ["--quiet", ...from.flatMap((choice) => ["--from", choice]), "--dir", store.dir];
  const variables = roots ? [] : withVariables([], target).map(({ written }) => written);
  const words = [...variables, shellLine([...command, name, ...flags], system)];
  return jobLine(JOBS[name].cron, words.join(" "));
}

/** What `setup cron --from` asks for. */
function pickedChoices({ store }: Target): string[] {
  const places = store.places().filter(({ archived }) => !archived);
  return [...new Set(store.pickedSources)].flatMap((kind) => {
    const present = places.filter(({ source, root }) => source.kind === kind && fs.exists(root));
    return present.length > 0 ? present.map(({ root }) => `${kind}=${root}`) : kind;
  });
}

function renewedLine(job: Job, target: Target): string {
  const lineOf = (call: Job["call"]): string =>
    jobLine(job.schedule, renewed(call, target) as string, job.input);
  if (isMarked(job)) return lineOf(job.call);
  const call = { ...job.call, before: withVariables(job.call.before, target) };
  if (!listsAllKinds(job)) return lineOf(call);
  const usual = rootsOf(atHome({ ...job.env, ...movingVariables(target.store) }));
  // A sweep has to see every session at once, to spare the plans of those that are at work.
  const needsList = call.name === "sweep" && leftOut(existing(rootsOfJob(job)), usual).length > 0;
  return lineOf(needsList ? call : withoutFlag(call, "--from"));
}

/** The words before a job's program, with the variables that move a tool's folder now. */
function withVariables(before: readonly Word[], { store }: Target): Word[] {
  const words = [...before];
  for (const [name, value] of Object.entries(movingVariables(store))) {
    const word = { written: `${name}=${shellWord(value)}`, value: `${name}=${value}` };
    const at = words.findIndex((present) => assignmentIn(present)?.[0] === name);
    if (at < 0) words.unshift(word);
    else if (words[at].value !== word.value) words[at] = word;
  }
  return words;
}

/** Folders that were archived or are read here, but that no variable leads cron to. */
function rootsLeftOut(before: readonly Job[], after: readonly Job[], { store }: Target): Root[] {
  const isArchive = ({ call, isOn, usesStore }: Job): boolean =>
    call.name === "archive" && isOn && usesStore;
  const archives = after.filter(isArchive);
  // Without a job for all sources, what is archived is the person's choice.
  if (!archives.some(archivesAll)) return [];
  // A folder that a job names may only be unmounted.
  const known = before.filter(isArchive).flatMap((job) => {
    const named = valuesOf(job.call, "--from").filter((choice) => choice.includes("="));
    return [...existing(rootsOfJob(job)), ...named.length > 0 ? rootsOf(store, named) : []];
  });
  return leftOut([...known, ...existing(rootsOf(store))], archives.flatMap(rootsOfJob));
}
