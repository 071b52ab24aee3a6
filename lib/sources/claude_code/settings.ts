import { join } from "@std/path";
import type { SettingsFile, SetupContext } from "../settings.ts";

const DAY_IN_SECONDS = 86_400;
const DIALOGS = ["ExitPlanMode", "AskUserQuestion"];
const FIRST_ENTRIES = [
  "hooks.PermissionRequest",
  "hooks.PostToolUse.ExitPlanMode",
  "hooks.PostToolUse.AskUserQuestion",
  "hooks.Stop",
  "hooks.SessionEnd",
  "permissions.allow",
  "statusLine",
];

export function settings({ folder, server, line }: SetupContext): SettingsFile[] {
  const hook = { type: "command", command: line("hook") };
  return [{
    path: join(folder("CLAUDE_CONFIG_DIR"), ".claude.json"),
    hasLockFolder: true,
    entries: [server()],
  }, {
    path: join(folder("CLAUDE_CONFIG_DIR", ".claude"), "settings.json"),
    firstEntries: FIRST_ENTRIES,
    entries: [
      {
        kind: "hooks",
        key: ["hooks"],
        value: {
          // For any tool but those of the dialogs, the hook notes what is asked and ends.
          PermissionRequest: [{ hooks: [{ ...hook, timeout: DAY_IN_SECONDS }] }],
          PostToolUse: DIALOGS.map((matcher) => ({ matcher, hooks: [hook] })),
          Stop: [{ hooks: [hook] }],
          // The default here is 1.5 s, too little for the transcript of a long session.
          SessionEnd: [
            { hooks: [{ ...hook, command: line("hook", "--transcripts"), timeout: 30 }] },
          ],
        },
      },
      { kind: "permission", key: ["permissions", "allow"], value: "mcp__logbook" },
      {
        kind: "command",
        key: ["statusLine"],
        runs: "statusline",
        value: { type: "command", command: line("statusline") },
        toCombine: `have your script pass its input to \`${line("statusline")}\` too`,
      },
    ],
  }];
}
