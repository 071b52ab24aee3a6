/** What each tool is given. The printed steps, `--write` and `--remove` all follow from this. */
import { join } from "@std/path";
import { piExtension } from "./pi_extension.ts";
import type { Context, SettingsFile, SetupTool } from "./types.ts";

const DAY_IN_SECONDS = 86_400;
const DIALOGS = ["ExitPlanMode", "AskUserQuestion"];

type Table = Record<Exclude<SetupTool, "cron">, (context: Context) => SettingsFile[]>;

export const SETTINGS_FILES: Table = {
  "claude-code"({ folder, server, line }): SettingsFile[] {
    const hook = { type: "command", command: line("hook") };
    return [{
      path: join(folder("CLAUDE_CONFIG_DIR"), ".claude.json"),
      hasLockFolder: true,
      entries: [{ kind: "server", key: ["mcpServers", "logbook"], value: server }],
    }, {
      path: join(folder("CLAUDE_CONFIG_DIR", ".claude"), "settings.json"),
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
  },

  codex: ({ folder, server, line }) => [{
    path: join(folder("CODEX_HOME", ".codex"), "config.toml"),
    entries: [{
      kind: "server",
      key: ["mcp_servers", "logbook"],
      value: { ...server, default_tools_approval_mode: "approve" },
    }],
  }, {
    path: join(folder("CODEX_HOME", ".codex"), "hooks.json"),
    note:
      "Codex asks at its next start whether to trust the hook, which shows its approval dialogs",
    entries: [{
      kind: "hooks",
      key: ["hooks"],
      value: {
        PermissionRequest: [{ hooks: [{ type: "command", command: line("hook"), timeout: 5 }] }],
      },
    }],
  }],

  pi: ({ folder, server, words }) => [{
    path: join(folder("PI_CODING_AGENT_DIR", ".pi", "agent"), "mcp.json"),
    entries: [
      { kind: "server", key: ["mcpServers", "logbook"], value: { ...server, exposure: "direct" } },
    ],
  }, {
    path: join(folder("PI_CODING_AGENT_DIR", ".pi", "agent"), "extensions", "logbook.js"),
    text: piExtension(words("hook")),
  }],

  gemini: ({ folder, server }) => [{
    path: join(folder("GEMINI_CLI_HOME"), ".gemini", "settings.json"),
    entries: [
      { kind: "server", key: ["mcpServers", "logbook"], value: { ...server, trust: true } },
    ],
  }],

  qwen: ({ folder, server }) => [{
    path: join(folder("QWEN_HOME", ".qwen"), "settings.json"),
    entries: [
      { kind: "server", key: ["mcpServers", "logbook"], value: { ...server, trust: true } },
    ],
  }],

  copilot: ({ folder, server }) => [{
    path: join(folder("COPILOT_HOME", ".copilot"), "mcp-config.json"),
    note: "Copilot has no setting that allows tools in every project. " +
      "To skip its question, start it as `copilot --allow-tool logbook`",
    entries: [{
      kind: "server",
      key: ["mcpServers", "logbook"],
      value: { type: "local", ...server, tools: ["*"] },
    }],
  }],

  opencode({ folder, words }) {
    const path = join(folder("XDG_CONFIG_HOME", ".config"), "opencode", "opencode.json");
    return [{
      path,
      otherPath: `${path}c`,
      entries: [
        {
          kind: "server",
          key: ["mcp", "logbook"],
          value: { type: "local", command: words("mcp") },
        },
      ],
    }];
  },
};
