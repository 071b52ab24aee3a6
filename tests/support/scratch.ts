/** Every test gets a home, a working directory and an environment of its own. */
import { assertEquals } from "@std/assert";
import { walkSync } from "@std/fs";
import { dirname, join, relative, resolve } from "@std/path";
import { sleep } from "../../lib/base/time.ts";
import { type LogbookOptions, openLogbook, type Warning } from "../../lib/mod.ts";
import { bareEnv, denoEval, PROGRAM, ROOT } from "./program.ts";

export { sleep };
export const IS_WINDOWS = Deno.build.os === "windows";
export const DAY = 86_400_000;
export const FIXTURES = join(ROOT, "tests", "fixtures");
export const SAMPLES = {
  "claude-code": "claude-code/.claude",
  codex: "codex/.codex",
  pi: "pi/.pi/agent",
  gemini: "gemini/.gemini",
  qwen: "qwen/.qwen",
  copilot: "copilot/.copilot",
  opencode: "opencode/.local/share/opencode",
  cline: "cline/.cline/data",
  antigravity: "antigravity/.gemini",
  cursor: "cursor/.cursor",
  csf: "csf/state",
  rune: "rune",
  ralph: "ralph/workspace",
};

export const encode = (text: string) => new TextEncoder().encode(text);
export const decode = (bytes: Uint8Array) => new TextDecoder().decode(bytes);
export const jsonLines = (...records: unknown[]) =>
  records.map((record) => `${JSON.stringify(record)}\n`).join("");
export const expected = (name: string) =>
  JSON.parse(Deno.readTextFileSync(join(FIXTURES, name, "expected.json")));
export const filesIn = (folder: string): string[] =>
  [...walkSync(folder, { includeDirs: false })].map(({ path }) => path).sort();

interface RunOptions {
  stdin?: string | Uint8Array;
  env?: Record<string, string>;
  cwd?: string;
  /** On Windows each pipe takes one of a few threads, so many children at once need `"null"`. */
  output?: "piped" | "null";
}

export class Scratch {
  readonly root = Deno.realPathSync(Deno.makeTempDirSync({ prefix: "logbook-test-" }));
  readonly home = join(this.root, "home");
  readonly cwd = join(this.home, "project");
  readonly dir = join(this.root, "store");
  readonly env: Record<string, string> = { ...bareEnv(this.home), LOGBOOK_DIR: this.dir };
  readonly warnings: Warning[] = [];
  readonly logbook;
  readonly #children: Child[] = [];

  constructor() {
    Deno.mkdirSync(this.cwd, { recursive: true });
    this.logbook = this.open();
  }

  options(options: LogbookOptions = {}): LogbookOptions {
    return {
      env: this.env,
      cwd: this.cwd,
      onWarning: (warning) => this.warnings.push(warning),
      ...options,
    };
  }

  open(options: LogbookOptions = {}) {
    return openLogbook(this.options(options));
  }

  /** The store as it would be used that many days ago. */
  daysAgo(days: number) {
    return this.open({ now: () => new Date(Date.now() - days * DAY) });
  }

  /** Writes a file under the home directory, or at an absolute path. */
  write(name: string, content: string | Uint8Array, options?: Deno.WriteFileOptions): string {
    const path = resolve(this.home, name);
    Deno.mkdirSync(dirname(path), { recursive: true });
    Deno.writeFileSync(path, typeof content === "string" ? encode(content) : content, options);
    return path;
  }

  add(name: string, content: string | Uint8Array): string {
    return this.write(name, content, { append: true });
  }

  copy(from: string, to: string): string {
    for (const path of filesIn(from)) {
      backdate(this.write(join(to, relative(from, path)), Deno.readFileSync(path)), 0.01);
    }
    return resolve(this.home, to);
  }

  /** Copies a tool's sample logs to that tool's usual place. */
  sample(kind: keyof typeof SAMPLES): string {
    const usual = {
      "claude-code": ".claude",
      codex: ".codex",
      pi: ".pi/agent",
      gemini: ".gemini",
      qwen: ".qwen",
      copilot: ".copilot",
      opencode: ".local/share/opencode",
      cline: ".cline/data",
      antigravity: ".gemini",
      cursor: ".cursor",
      csf: ".local/state/csf/harness",
      rune: ".rune",
      ralph: "project",
    };
    return this.copy(join(FIXTURES, SAMPLES[kind]), usual[kind]);
  }

  start(args: string[], options: RunOptions = {}, program = PROGRAM): Child {
    const { output = "piped" } = options;
    const child = new Child(
      new Deno.Command(program[0], {
        args: [...program.slice(1), ...args],
        env: { ...this.env, ...options.env },
        clearEnv: true,
        cwd: options.cwd ?? this.cwd,
        stdin: "piped",
        stdout: output,
        stderr: output,
      }).spawn(),
      output === "piped",
    );
    this.#children.push(child);
    return child;
  }

  /** A process that does nothing for a minute. */
  startIdle(): Child {
    return this.start([], {}, denoEval("setTimeout(() => {}, 60_000)"));
  }

  run(args: string[], options: RunOptions = {}, program = PROGRAM) {
    return this.start(args, options, program).finish(options.stdin);
  }

  /** Runs logbook, which must succeed, and gives its output without the last line feed. */
  async ok(args: string[], options?: RunOptions): Promise<string> {
    const { code, stdout, stderr } = await this.run(args, options);
    assertEquals(code, 0, `logbook ${args.join(" ")}: ${stderr}`);
    return stdout.replace(/\n$/, "");
  }

  async json(args: string[], options?: RunOptions) {
    return JSON.parse(await this.ok([...args, "--json"], options));
  }

  /** Runs a shell script in which `logbook` is the program under test. */
  shell(script: string, options: RunOptions = {}): Child {
    const words = PROGRAM.map((word) => `'${word}'`).join(" ");
    const bin = dirname(
      this.write("bin/logbook", `#!/bin/sh\nexec ${words} "$@"\n`, { mode: 0o755 }),
    );
    return this.start(["-c", script], {
      ...options,
      env: { PATH: `${bin}:${this.env.PATH}`, ...options.env },
    }, ["bash"]);
  }

  /** Runs a line as a person would type it: in bash, or on Windows in the Command Prompt. */
  typed(line: string, options: RunOptions = {}) {
    if (!IS_WINDOWS) return this.shell(line, options).finish(options.stdin);
    const words = PROGRAM.map((word) => `"${word}"`).join(" ");
    const bin = dirname(this.write("bin/logbook.cmd", `@${words} %*\r\n`));
    const env = { PATH: `${bin};${this.env.PATH}`, ...options.env };
    const script = this.write("typed.cmd", `@${line}\r\n`);
    return this.run(["/d", "/c", script], { ...options, env }, ["cmd"]);
  }

  async [Symbol.asyncDispose]() {
    await Promise.all(this.#children.map((child) => child.kill()));
    Deno.removeSync(this.root, { recursive: true });
  }
}

export class Child {
  stdout = "";
  stderr = "";
  readonly pid;
  readonly #process;
  readonly #stdin;
  readonly #done;

  constructor(process: Deno.ChildProcess, hasOutput: boolean) {
    this.pid = process.pid;
    this.#process = process;
    this.#stdin = process.stdin.getWriter();
    const collect = async (name: "stdout" | "stderr") => {
      if (!hasOutput) return;
      for await (const text of process[name].pipeThrough(new TextDecoderStream())) {
        this[name] += text;
      }
    };
    this.#done = Promise.all([process.status, collect("stdout"), collect("stderr")]);
  }

  send(input: string | Uint8Array) {
    return this.#stdin.write(typeof input === "string" ? encode(input) : input).catch(() => {});
  }

  async finish(input?: string | Uint8Array) {
    if (input?.length) await this.send(input);
    await this.#stdin.close().catch(() => {});
    const [{ code }] = await this.#done;
    return { code, stdout: this.stdout, stderr: this.stderr };
  }

  kill(signal: Deno.Signal = "SIGKILL") {
    try {
      this.#process.kill(signal);
    } catch {
      // It has ended.
    }
    return this.finish();
  }
}

export function test(name: string, body: (scratch: Scratch) => unknown, ignore = false): void {
  Deno.test({ name, ignore }, async () => {
    await using scratch = new Scratch();
    await body(scratch);
  });
}

/** For tests of what Windows lacks: signals, file modes, symlinks for any user, bash and `ps`. */
export function posixTest(name: string, body: (scratch: Scratch) => unknown): void {
  test(name, body, IS_WINDOWS);
}

/** Waits for a state. The deadline only keeps a failure from hanging. */
export async function until<T>(check: () => T | Promise<T>, pauseMs = 20): Promise<NonNullable<T>> {
  for (const deadline = Date.now() + 60_000; Date.now() < deadline; await sleep(pauseMs)) {
    const result = await check();
    if (result) return result;
  }
  throw new Error(`Never came true: ${check}`);
}

export function backdate(path: string, days: number): void {
  const time = new Date(Date.now() - days * DAY);
  Deno.utimeSync(path, time, time);
}

export function modeOf(path: string): number {
  return Deno.statSync(path).mode! & 0o777;
}
