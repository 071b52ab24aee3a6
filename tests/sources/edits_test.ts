import { assertEquals } from "@std/assert";
import { relative } from "@std/path";
import { call, result } from "../support/builders.ts";
import { patchOf } from "../support/edit_calls.ts";
import { test } from "../support/scratch.ts";

const apply = (path: string, then = "") => `apply_patch <<'EOF'${then}\n${patchOf(path)}\nEOF\n`;

const COMMANDS = {
  "in a subshell": [`(cd web && ${apply("a")})`, ["web/a"]],
  "after a subshell": [`(make; cd web; make)\n${apply("a")}`, ["a"]],
  "after a script that it writes": [`cat > go.sh <<END\ncd web\nEND\n${apply("a")}`, ["a"]],
  "after a message": [`echo "next; cd web"; ${apply("a")}`, ["a"]],
  "before a move": [apply("a", " && cd web && make"), ["a"]],
  "between moves": [`cd "my web"; ${apply("a")}cd ../api\n${apply("b")}`, ["api/b", "my web/a"]],
};

for (const [where, [command, paths]] of Object.entries(COMMANDS)) {
  test(`a patch that a command applies ${where} is in the shell's directory`, async (s) => {
    const session = await s.logbook.create();
    await session.record([call("t", "shell", { command }), result("t")]);
    const { files_changed } = await session.info();
    assertEquals(files_changed.map((path) => relative(s.cwd, path).replaceAll("\\", "/")), paths);
  });
}
