/** The corpora and the peers. Each is made once, in `$BENCH_DIR` or the temporary folder. */
import { existsSync } from "@std/fs";
import { join } from "@std/path";
import { hashText } from "../../lib/base/hash.ts";
import { openLogbook } from "../../lib/mod.ts";
import type { Truth } from "../support/corpus/truth.ts";
import { denoRun, ROOT } from "../support/program.ts";

export const WORK = Deno.env.get("BENCH_DIR") ??
  join(Deno.env.get("TMPDIR") ?? "/tmp", "logbook-bench");
const MAKER = join(ROOT, "tests/support/make_corpus.ts");

export async function run([program, ...args]: string[], cwd = WORK): Promise<void> {
  const { success, stderr } = await new Deno.Command(program, { args, cwd }).output();
  if (!success) throw new Error(`${program} failed:\n${new TextDecoder().decode(stderr)}`);
}

export async function once(
  name: string,
  make: (path: string) => Promise<unknown>,
): Promise<string> {
  const path = join(WORK, name);
  if (existsSync(`${path}.done`)) return path;
  console.error(`Making ${path}`);
  Deno.mkdirSync(WORK, { recursive: true });
  if (existsSync(path)) Deno.removeSync(path, { recursive: true });
  await make(path);
  Deno.writeTextFileSync(`${path}.done`, "");
  return path;
}

/** A home directory with Claude Code's logs, and what is true of them. */
export interface Corpus {
  home: string;
  truth: Truth;
}

export async function corpus(sessions: number, mb: number): Promise<Corpus> {
  const home = await once(
    `claude-${sessions}-${mb}-${makerVersion()}`,
    (path) => run([...denoRun(MAKER), path, "--sessions", `${sessions}`, "--mb", `${mb}`]),
  );
  return { home, truth: JSON.parse(Deno.readTextFileSync(join(home, "truth.json"))) };
}

/** Part of each corpus's name, so that one from an older maker is never measured. */
function makerVersion(): string {
  const folder = join(ROOT, "tests/support/corpus");
  const parts = [...Deno.readDirSync(folder)].map(({ name }) => join(folder, name)).sort();
  return hashText([MAKER, ...parts].map((path) => Deno.readTextFileSync(path)).join()).toString(36);
}

/** A home directory with the 1,000 sessions of the large corpus in pi's format. */
export async function piCorpus(): Promise<string> {
  const { home: claudeHome, truth } = await corpus(1000, 1000);
  return once(`pi-1000-${makerVersion()}`, async (home) => {
    const logbook = openLogbook({
      env: { HOME: claudeHome },
      cwd: claudeHome,
      cache: false,
      from: ["claude-code"],
    });
    const folder = join(home, ".pi/agent/sessions/--project--");
    Deno.mkdirSync(folder, { recursive: true });
    for (const { id, created } of await logbook.list()) {
      if (truth.bySession[id].parent) continue;
      const lines: unknown[] = [{
        type: "session",
        version: 3,
        id,
        timestamp: created,
        cwd: "/project",
      }];
      for (const node of await (await logbook.session(id)).tree()) {
        const [first] = node.content;
        const content = node.content.map((block) =>
          block.type === "tool_use"
            ? { type: "toolCall", id: block.id, name: block.name, arguments: block.input }
            : block.type === "tool_result"
            ? { type: "text", text: block.content }
            : block.type === "thinking"
            ? { type: "thinking", thinking: block.text }
            : block
        );
        const message = first.type === "tool_result"
          ? { role: "toolResult", toolCallId: first.tool_use_id, content }
          : { role: node.role, content, model: node.model ?? undefined, stopReason: "stop" };
        lines.push({
          type: "message",
          id: node.id,
          parentId: node.parent,
          timestamp: node.created,
          message,
        });
      }
      const name = `${created!.replace(/[:.]/g, "-")}_${id}.jsonl`;
      Deno.writeTextFileSync(
        join(folder, name),
        lines.map((line) => `${JSON.stringify(line)}\n`).join(""),
      );
    }
  });
}

/** The Node that runs pi and the npm package. */
async function node(): Promise<string> {
  const prefix = await once(
    "node-22",
    (path) =>
      run(["micromamba", "create", "-y", "-q", "-p", path, "-c", "conda-forge", "nodejs=22"]),
  );
  return join(prefix, "bin/node");
}

export async function peers(): Promise<{ ccusage: string; pi: string[] }> {
  const packages = await once(
    "peers",
    (path) =>
      run([
        "npm",
        "install",
        "--prefix",
        path,
        "--ignore-scripts",
        "ccusage@20.0.24",
        "@earendil-works/pi-coding-agent@1.10.0",
      ]),
  );
  const modules = join(packages, "node_modules");
  // The native program itself, without the Node launcher that npm puts before it.
  const ccusage = join(
    modules,
    `@ccusage/ccusage-linux-${Deno.build.arch === "x86_64" ? "x64" : "arm64"}/bin/ccusage`,
  );
  Deno.chmodSync(ccusage, 0o755);
  const manager = join(modules, "@earendil-works/pi-coding-agent/dist/core/session-manager.js");
  return {
    ccusage,
    pi: [await node(), join(ROOT, "tests/bench/programs/pi.mjs"), manager],
  };
}
