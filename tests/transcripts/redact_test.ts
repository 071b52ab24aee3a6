import { assert, assertEquals } from "@std/assert";
import { redact } from "../../lib/transcripts/mask/redact.ts";
import { BEGIN, BODY, END, INNOCENT, leaked, LEAKS, PEM } from "./redact_table.ts";

for (const [kind, leaks] of Object.entries(LEAKS)) {
  Deno.test(`redact() masks ${kind}`, () => {
    const through = leaks.filter((leak) => leaked(redact(leak.text), leak));
    assertEquals(through.map(({ text }) => redact(text)), []);
  });
}

Deno.test("redact() leaves ordinary code and prose", () => {
  assertEquals(INNOCENT.filter((text) => redact(text) !== text).map((text) => redact(text)), []);
});

Deno.test("redact() leaves what stands around a secret", () => {
  const secret = "hunter" + "2hunter2";
  for (
    const text of [
      '{"password": "§", "user": "me"}',
      "https://example.invalid/?token=§&page=2",
      "Server=db;Password=§;User Id=me",
      "postgres://app:§@db.example/shop?by=me@example.invalid",
      "curl -u me:§ example.invalid",
      '"DB_PASSWORD=§\\nPORT=80"',
      "**Password:** §, as agreed",
      "token: |\n  §\nport: 80",
    ]
  ) {
    assertEquals(redact(text.replace("§", secret)), text.replace("§", "[redacted]"));
  }
  assertEquals(redact(`${PEM.join("\n")}\nDone.`), `${BEGIN}\n[redacted]\n${END}\nDone.`);
  assertEquals(
    redact(`${BEGIN}\n${BODY[0]}\n\nIt was cut.`),
    `${BEGIN}\n[redacted]\n\nIt was cut.`,
  );
});

// A pattern that read these again from every start would not finish.
Deno.test("redact() gets through long runs of near misses", () => {
  for (const piece of ["\\", "--eyJ", "key=“", "key: f(", "://a:", "curl "]) {
    const text = `${BEGIN} @ ${piece.repeat(1_000_000 / piece.length)}`;
    assert(redact(text) === text, piece);
  }
});

Deno.test("redact() masks a secret of 20 MB whole", () => {
  const long = "aB3".repeat(7_000_000);
  assertEquals(redact(`sk-${"a".repeat(20_000_000)}`), "[redacted]");
  for (const start of ["password=", 'token: "', "Bearer ", `${BEGIN}\n`]) {
    assert(redact(start + long) === `${start}[redacted]`, start);
  }
});
