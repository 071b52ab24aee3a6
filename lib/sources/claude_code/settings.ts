import { join } from "@std/path";
import type { SettingsFile, SetupContext } from "../settings.ts";
import { DIALOG_TOOLS } from "./dialogs.ts";
import { SENT_PROMPT } from "./user_text.ts";

const DAY_IN_SECONDS = 86_400;
const FIRST_ENTRIES = [
  "hooks.PermissionRequest: hook timeout=86400",
  "hooks.PostToolUse.ExitPlanMode: hook",
  "hooks.PostToolUse.AskUserQuestion: hook",
  "hooks.Stop: hook",
  "hooks.SessionEnd: hook --transcripts timeout=30",
  "permissions.allow",
  "statusLine",
];

export function settings({ folder, server, line }: SetupContext): SettingsFile[] {
  const hook = { type: "command", command: line("hook") };
  const nextPrompt = {
    type: "command",
    command: line("hook", "--next-prompt"),
    asyncRewake: true,
    rewakeSummary: SENT_PROMPT.summary,
    rewakeMessage: SENT_PROMPT.start,
    timeout: 14 * DAY_IN_SECONDS,
  };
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
          // `Stop` would not do, since it does not follow a turn that was interrupted.
          SessionStart: [{ hooks: [nextPrompt] }],
          UserPromptSubmit: [{ hooks: [nextPrompt] }],
          PermissionRequest: [{ hooks: [{ ...hook, timeout: DAY_IN_SECONDS }] }],
          PostToolUse: DIALOG_TOOLS.map((matcher) => ({ matcher, hooks: [hook] })),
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
