/** Made-up prose, code and command output, with about as many escapes as the real things. */
import { HEX, type Random, times } from "./random.ts";

const WORDS = (
  "account batch buffer cache change check client column config cursor delete draft entry " +
  "event export field filter format handler header index input invoice item layout limit list " +
  "load lock merge message model offset order output page parse path payload query queue range " +
  "record render report request result retry route schema server socket source state stream " +
  "table target task test timeout token update user value version window worker write"
).split(" ");
const GLUE = "the a to of in and when then so with before after is should not".split(" ");
const NON_ASCII = [
  "café",
  "größe",
  "naïve",
  "設定を保存",
  "数据已更新",
  "ошибка",
  "שלום",
  "✓",
  "🚀",
];
const CHINESE = "数据 更新 文件 保存 设置 读取 列表 请求 结果 检查 页面 用户 然后 需要".split(" ");
const BASE64 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

/** Code, log lines and base64 are drawn from pools, which keeps generation fast. */
export class Filler {
  private readonly codePool: string[];
  private readonly logPool: string[];
  private readonly base64Pool: string[];

  constructor(private readonly random: Random, private readonly language: "English" | "Chinese") {
    this.codePool = times(30_000, () => this.codeLine());
    this.logPool = times(15_000, () => this.logLine());
    this.base64Pool = times(2000, () => random.chars(BASE64, 100));
  }

  code(lines: number): string[] {
    return times(lines, () => this.random.pick(this.codePool));
  }

  log(lines: number): string[] {
    return times(lines, () => this.random.pick(this.logPool));
  }

  base64(length: number): string {
    return times(length / 100, () => this.random.pick(this.base64Pool)).join("");
  }

  prose(words: number): string {
    const r = this.random;
    const word = () => this.word() + (r.chance(0.07) ? "\n" : " ");
    return times(words, word).join("").trimEnd() + ".";
  }

  name(): string {
    const second = this.random.pick(WORDS);
    return this.random.pick(WORDS) + second[0].toUpperCase() + second.slice(1);
  }

  file(): string {
    return `src/${this.random.pick(WORDS)}/${this.name()}.ts`;
  }

  private word(): string {
    const r = this.random;
    if (this.language === "Chinese" && r.chance(0.85)) return r.pick(CHINESE);
    if (r.chance(0.001)) return r.pick(NON_ASCII);
    if (r.chance(0.005)) return "error";
    return r.pick(r.chance(0.45) ? GLUE : WORDS);
  }

  private phrase(min: number, max: number): string {
    return times(this.random.int(min, max), () => this.word()).join(" ");
  }

  private codeLine(): string {
    const r = this.random;
    return (r.chance(0.42) ? "\t" : "  ").repeat(r.int(0, 3)) + r.pick([
      () => `const ${this.name()} = await ${this.name()}(${r.pick(WORDS)}, ${r.int(0, 999)});`,
      () => `if (${this.name()}.${r.pick(WORDS)} === "${r.pick(WORDS)}") {`,
      () => `${r.pick(WORDS)}: "${this.name()}",`,
      () => `return ${this.name()}.map(${this.name()});`,
      () => `// ${this.phrase(4, 12)}`,
      () => `/** ${this.phrase(4, 12)} */`,
      () => "}",
      () => "",
    ])();
  }

  private logLine(): string {
    const r = this.random;
    if (r.chance(0.002)) return `{"type":"assistant","usage":{"input_tokens":${r.int(1, 9999)}}}`;
    if (r.chance(0.05)) return `\x1b[32mok\x1b[0m ${this.phrase(3, 8)} (${r.int(1, 900)}ms)`;
    return r.pick([
      () => `  "${this.name()}": ${r.int(1, 900)},`,
      () => `    at ${this.name()} (${this.file()}:${r.int(1, 600)}:${r.int(1, 80)})`,
      () => `${r.chars(HEX, 7)} ${this.phrase(4, 9)}`,
      () => this.phrase(4, 12),
      () => ` M\t${this.file()}`,
    ])();
  }
}
