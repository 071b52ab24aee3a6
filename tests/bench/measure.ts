/** Runs programs in turn, and takes medians. Needs bash and GNU time. */
import { bareEnv } from "../support/program.ts";

export interface Sample {
  cpu: number;
  wall: number;
  mib: number;
}

export interface Contender {
  command: string[];
  home: string;
  /** Runs before each sample, untimed. */
  before?(): unknown;
  /** Throws if the answer is wrong. */
  check?(stdout: string): void;
  /** The program times its own work, and prints `{cpu, wall}` among its results. */
  selfTimed?: boolean;
}

// GNU time gives the peak memory, but only hundredths of a second. bash gives thousandths.
const TIMED = 'TIMEFORMAT="%3U %3S %3R"; time /usr/bin/time -f %M "$@"';

export async function sample(
  { command, home, before, check, selfTimed }: Contender,
): Promise<Sample> {
  await before?.();
  const options = {
    args: ["-c", TIMED, "bench", ...command],
    env: bareEnv(home),
    clearEnv: true,
    cwd: home,
  };
  const output = await new Deno.Command("bash", options).output();
  const [stdout, stderr] = [output.stdout, output.stderr].map((bytes) =>
    new TextDecoder().decode(bytes)
  );
  if (!output.success) throw new Error(`${command.join(" ")} failed:\n${stderr.slice(0, 500)}`);
  check?.(stdout);
  const [kib, user, system, real] = stderr.trim().split(/\s+/).slice(-4).map(Number);
  const { cpu, wall } = selfTimed
    ? JSON.parse(stdout)
    : { cpu: 1000 * (user + system), wall: 1000 * real };
  return { cpu, wall, mib: kib / 1024 };
}

/** One unmeasured round to warm the caches, then `rounds` in which the contenders take turns. */
export async function race(rounds: number, ...contenders: Contender[]): Promise<Sample[]> {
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
