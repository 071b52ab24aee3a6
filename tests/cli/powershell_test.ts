/** The lines for Windows, read by a real PowerShell. It runs on other systems too. */
import { assert, assertEquals } from "@std/assert";
import { dirname, join } from "@std/path";
import { commandLine } from "../../lib/base/command_line.ts";
import { powerShellLine } from "../../lib/cli/views/destination.ts";
import { decode, IS_WINDOWS, test } from "../support/scratch.ts";

const WORDS = [
  "C:\\Users\\Ann O'Neil\\store",
  "codex=\\\\wsl$\\Ubuntu\\home",
  "D:\\",
  "@all",
  "a,b;c&d|e>f (g) {h} #i",
  "$HOME $(exit 3) `n",
  'two\nlines, "quoted"',
  "‘curly’ “quotes”",
];

function hasPowerShell(): boolean {
  try {
    return decode(new Deno.Command("pwsh", { args: ["-Version"] }).outputSync().stdout) !== "";
  } catch {
    return false;
  }
}

const isMissing = !hasPowerShell();
const powerShellTest = (name, body) =>
  test(isMissing ? `${name} (needs pwsh, which is not installed)` : name, body, isMissing);

function inPowerShell(s, line: string) {
  const env = { POWERSHELL_TELEMETRY_OPTOUT: "1", POWERSHELL_UPDATECHECK: "Off" };
  return s.run(["-NoProfile", "-NonInteractive", "-Command", line], { env }, ["pwsh"]);
}

/** A program in a folder with a space, which prints what it was started with. */
function reporter(s): string[] {
  const program = join(s.home, "Program Files", IS_WINDOWS ? "deno.exe" : "deno");
  const script = s.write(
    "Program Files/report.js",
    'console.log(JSON.stringify([Deno.cwd(), Deno.env.get("CODEX_HOME"), Deno.args]))',
  );
  (IS_WINDOWS ? Deno.copyFileSync : Deno.symlinkSync)(Deno.execPath(), program);
  return [program.replaceAll("\\", "/"), "run", "-A", script];
}

powerShellTest("PowerShell starts a quoted program, with each word as it was", async (s) => {
  const { stdout, stderr } = await inPowerShell(
    s,
    commandLine([...reporter(s), ...WORDS], "windows"),
  );
  assertEquals([stderr, JSON.parse(stdout)[2]], ["", WORDS]);
});

powerShellTest("the line that opens a session runs in its folder, or not at all", async (s) => {
  const cwd = dirname(s.write("it's $x [1]/file", ""));
  const destination = { cwd, env: { CODEX_HOME: "a 'b' $c" }, command: [...reporter(s), "go"] };
  const { stdout } = await inPowerShell(s, powerShellLine(destination));
  assertEquals(JSON.parse(stdout), [cwd, "a 'b' $c", ["go"]]);
  const gone = await inPowerShell(s, powerShellLine({ ...destination, cwd: join(cwd, "gone") }));
  assert(gone.code !== 0 && !gone.stdout.includes('"go"'), gone.stdout);
});
