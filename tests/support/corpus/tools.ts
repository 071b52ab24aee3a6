/** Made-up tool calls and their results. */
import type { Filler } from "./filler.ts";
import type { Json } from "./log.ts";
import { type Random, times } from "./random.ts";

export interface ToolCall {
  name: string;
  input: Json;
  /** What the model was shown. */
  content: string | Json[];
  /** The second, structured copy that the log keeps as toolUseResult. */
  detail: Json | string;
  failed?: boolean;
}

export class Tools {
  constructor(
    private readonly random: Random,
    private readonly filler: Filler,
    private readonly cwd: string,
  ) {}

  /** A call of any tool, each about as often as in real logs. */
  any(): ToolCall {
    const roll = this.random.next();
    if (roll < 0.002) return this.readImage();
    if (roll < 0.35) return this.bash();
    if (roll < 0.635) return this.read();
    if (roll < 0.775) return this.edit();
    if (roll < 0.83) return this.grep();
    if (roll < 0.855) return this.write();
    return this.glob();
  }

  /** A `marker` is placed in the command's output. */
  bash(marker?: string): ToolCall {
    const { random: r, filler } = this;
    const command = times(r.skewed(3, 1, 60), () => `npm test -- "${filler.name()}"`).join(" && ");
    const input = { command, description: filler.prose(4) };
    const lines = filler.log(r.skewed(8, 1.7, 5000));
    if (marker) lines.splice(r.int(0, lines.length), 0, `warning: ${marker} is deprecated`);
    const stdout = lines.join("\n");
    if (r.chance(0.1)) {
      const content = `Exit code 1\n${stdout}`;
      return { name: "Bash", input, content, detail: `Error: ${content}`, failed: true };
    }
    const detail = { stdout, stderr: "", interrupted: false, isImage: false };
    return { name: "Bash", input, content: stdout, detail };
  }

  /** The call that starts a subagent. The `usage` of its result is a summary, not a reply's. */
  task(agentId: string, prompt: string): ToolCall {
    const { random: r, filler } = this;
    const content = [{ type: "text", text: filler.prose(r.skewed(700, 0.8, 10_000)) }];
    const usage = { input_tokens: r.int(1, 12), output_tokens: r.int(100, 3000) };
    return {
      name: "Task",
      input: { description: filler.prose(4), prompt, subagent_type: "Explore" },
      content,
      detail: { status: "completed", prompt, agentId, content, usage },
    };
  }

  private path(): string {
    return `${this.cwd}/${this.filler.file()}`;
  }

  private read(): ToolCall {
    const filePath = this.path();
    const lines = this.filler.code(this.random.skewed(84, 1.15, 2000));
    const file = {
      filePath,
      content: lines.join("\n"),
      numLines: lines.length,
      startLine: 1,
      totalLines: lines.length,
    };
    return {
      name: "Read",
      input: { file_path: filePath },
      content: lines.map((line, i) => `${String(i + 1).padStart(6)}→${line}`).join("\n"),
      detail: { type: "text", file },
    };
  }

  private readImage(): ToolCall {
    const data = this.filler.base64(this.random.skewed(110_000, 0.8, 1_000_000));
    return {
      name: "Read",
      input: { file_path: `${this.cwd}/${this.filler.name()}.png` },
      content: [{ type: "image", source: { type: "base64", data, media_type: "image/png" } }],
      detail: { type: "image", file: { base64: data, type: "image/png" } },
    };
  }

  private edit(): ToolCall {
    const { random: r, filler } = this;
    const filePath = this.path();
    const before = filler.code(r.skewed(8, 0.9, 120));
    const after = filler.code(r.skewed(13, 1, 300));
    const [oldString, newString] = [before.join("\n"), after.join("\n")];
    const above = filler.code(r.skewed(370, 0.8, 7000));
    const hunk = {
      oldStart: above.length + 1,
      oldLines: before.length,
      newStart: above.length + 1,
      newLines: after.length,
      lines: [...before.map((line) => `-${line}`), ...after.map((line) => `+${line}`)],
    };
    return {
      name: "Edit",
      input: { file_path: filePath, old_string: oldString, new_string: newString },
      content: `Updated ${filePath}.`,
      detail: {
        filePath,
        oldString,
        newString,
        originalFile: [...above, ...before].join("\n"),
        structuredPatch: [hunk],
        userModified: false,
        replaceAll: false,
      },
    };
  }

  private grep(): ToolCall {
    const { random: r, filler } = this;
    const hits = filler.code(r.skewed(8, 1.4, 1000));
    const content = hits.map((line) => `${filler.file()}:${r.int(1, 600)}:${line}`).join("\n");
    return {
      name: "Grep",
      input: { pattern: filler.name(), path: this.cwd, output_mode: "content" },
      content,
      detail: { mode: "content", numFiles: 0, filenames: [], content, numLines: hits.length },
    };
  }

  private write(): ToolCall {
    const filePath = this.path();
    const text = this.filler.code(this.random.skewed(170, 1, 3000)).join("\n");
    return {
      name: "Write",
      input: { file_path: filePath, content: text },
      content: `Created ${filePath}.`,
      detail: { type: "create", filePath, content: text, structuredPatch: [], originalFile: null },
    };
  }

  private glob(): ToolCall {
    const filenames = times(this.random.skewed(5, 1.5, 300), () => this.path());
    return {
      name: "Glob",
      input: { pattern: `**/${this.filler.name()}*` },
      content: filenames.join("\n"),
      detail: { filenames, numFiles: filenames.length, truncated: false },
    };
  }
}
