/** Runs programs in turn, and takes medians. Needs bash, GNU time and util-linux's `script`. */
import { commandLine } from "../../lib/base/command_line.ts";
import { bareEnv } from "../support/program.ts";
import { options } from "./options.ts";

export interface Sample {
  cpu: number;
  wall: number;
  mib: number;
}

export interface Contender {
  command: string[];
  home: string;
  /** A file to read as standard input. */
  input?: string;
  /** Runs before each sample, untimed. */
  before?(): unknown;
  /** Throws if the answer is wrong. */
  check?(stdout: string): void;
  /** The program runs in a terminal, and is killed as soon as it has shown this. */
  until?: RegExp;
  /** The program times its own work, and prints `{cpu, wall}` among its results. */
  selfTimed?: boolean;
}

// GNU time gives the peak memory, but only hundredths of a second. bash gives thousandths.
const TIMED = ["bash", "-c", 'TIMEFORMAT="%3U %3S %3R"; time /usr/bin/time -f %M "$@"', "bench"];
const TELLS_PID = ["sh", "-c", 'echo $$; exec "$@"', "bench"];
const PATIENCE_MS = 120_000;

export async function sample(contender: Contender): Promise<Sample> {
  await contender.before?.();
  const { stdout, report } = await (contender.until ? runUntilShown : runToEnd)(contender);
  contender.check?.(stdout);
  const [kib, user, system, real] = report.trim().split(/\s+/).slice(-4).map(Number);
  const { cpu, wall } = contender.selfTimed
    ? JSON.parse(stdout)
    : { cpu: 1000 * (user + system), wall: 1000 * real };
  return { cpu, wall, mib: kib / 1024 };
}

export async function runToEnd({ command, home, input = "/dev/null" }: Contender) {
  const args = ["-c", `exec ${commandLine([...TIMED, ...command])} < ${commandLine([input])}`];
  const output = await new Deno.Command("sh", { args, ...within(home) }).output();
  const [stdout, report] = [output.stdout, output.stderr].map((bytes) =>
    new TextDecoder().decode(bytes)
  );
  if (!output.success) throw new Error(`${command.join(" ")} failed:\n${report.slice(0, 500)}`);
  return { stdout, report };
}

async function runUntilShown({ command, home, until }: Contender) {
  const line = `stty cols 120 rows 40; ${commandLine([...TIMED, ...TELLS_PID, ...command])}`;
  // The input stays open, because its end would reach the program as a key.
  const terminal = new Deno.Command("script", {
    args: ["--quiet", "--command", line, "/dev/null"],
    stdin: "piped",
    stdout: "piped",
    ...within(home),
  }).spawn();
  let shown = "";
  let isFound = false;
  const timer = setTimeout(() => kill(parseInt(shown)), PATIENCE_MS);
  for await (const text of terminal.stdout.pipeThrough(new TextDecoderStream())) {
    shown += text;
    if (isFound || !until!.test(shown)) continue;
    isFound = true;
    kill(parseInt(shown));
  }
  clearTimeout(timer);
  await terminal.stdin.close();
  await terminal.status;
  if (!isFound) throw new Error(`${command.join(" ")} never showed ${until}`);
  return { stdout: shown, report: shown };
}

function kill(pid: number): void {
  try {
    Deno.kill(pid, "SIGKILL");
  } catch (error) {
    // On small logs, a search can end by itself first.
    if (!(error instanceof Deno.errors.NotFound)) throw error;
  }
}

function within(home: string) {
  return { env: bareEnv(home), clearEnv: true, cwd: home };
}

/** One unmeasured round to warm the caches, then rounds in which the contenders take turns. */
export async function race(usualRounds: number, ...contenders: Contender[]): Promise<Sample[]> {
  const rounds = Number(options.rounds ?? usualRounds);
  const samples: Sample[][] = contenders.map(() => []);
  for (let round = 0; round <= rounds; round++) {
    for (const [at, contender] of contenders.entries()) samples[at].push(await sample(contender));
  }
  return samples.map((all) => {
    const of = (name: keyof Sample) => median(all.slice(1).map((one) => one[name]));
    return { cpu: of("cpu"), wall: of("wall"), mib: of("mib") };
  });
}

export function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}

export function describe({ cpu, wall, mib }: Sample): string {
  return `${Math.round(cpu)} / ${Math.round(wall)} / ${Math.round(mib)}`;
}
