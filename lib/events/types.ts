/** The format of logbook's own logs. It rises only if an older reader would get the tree wrong. */
export const FORMAT = 1;

export const ROLES: readonly Role[] = ["user", "assistant", "tool_result", "system", "error"];
export const ENDINGS: readonly Ending[] = ["closed", "canceled", "failed"];
export const PLANNING_STATUSES: readonly PlanningStatus[] = [
  "active",
  "waiting_for_input",
  "completed",
  "timed_out",
  "failed",
];

/** Who a message is from. */
export type Role = "user" | "assistant" | "tool_result" | "system" | "error";

/** How a session ended. */
export type Ending = "closed" | "canceled" | "failed";

/** Where a planning session stands. */
export type PlanningStatus = "active" | "waiting_for_input" | "completed" | "timed_out" | "failed";

/** What a line of `tail` is about. */
export type LineKind = "turn" | "tool" | "gate" | "merge" | "error";

/** A part of a message. Blocks of other types are kept as they came, so expect those too. */
export type Block =
  & { native?: Native }
  & (
    | { type: "text" | "thinking"; text: string }
    | { type: "tool_use"; id: string; name: string; input: unknown }
    | { type: "tool_result"; tool_use_id: string; content: string | Block[]; is_error?: boolean }
    | {
      type: "image" | "document";
      mime_type: string;
      /** In base64. Empty if it has a `url`, or only its provider has it. */
      data: string;
      url?: string;
      name?: string;
      text?: string;
    }
  );

/** What a message or a block had in a provider's format, beyond what logbook's own fields hold. */
export type Native = {
  format: string;
  /** The provider's other fields, such as a signature. */
  fields?: Record<string, unknown>;
  /** Which of several ways to say the same it used, such as a string for a list of one text. */
  form?: string;
  /**
   * Where a reply is a list of items: the other fields of the item that this block begins. In
   * `ai-sdk-ui`, those of a steering message.
   */
  item?: Record<string, unknown>;
  /** A call's input as the model wrote it, if `JSON.stringify` would write it otherwise. */
  arguments?: string;
  /** The message as it came, if the rest could not give it back. */
  whole?: Record<string, unknown>;
};

/** The tokens of one model reply. `input` leaves out what was read from or written to a cache. */
export type Usage = {
  input: number;
  output: number;
  cache_read: number;
  cache_write: number;
  /** The part of `cache_write` that is kept for an hour, which costs more. */
  cache_write_1h?: number;
  cost_usd?: number;
};

/** Work that a provider did for a reply and bills apart, such as a compaction on its server. */
export type SideRequest = { model?: string; usage: Usage };

/** Tokens and their cost. */
export type UsageTotals = {
  input: number;
  output: number;
  cache_read: number;
  cache_write: number;
  /** The cost of the replies whose price is known. It is `null` if there are none. */
  cost_usd: number | null;
  /** The estimated cost of the other replies, or 0. */
  estimated_usd: number;
};

/** What describes a session. An empty string clears a value. */
export type Details = {
  name?: string;
  agent?: string;
  assignment?: string;
  provider?: string;
  model?: string;
  effort?: string;
  cwd?: string;
  /** The git revision that `commits_ahead` is counted from. */
  base?: string;
  /** Sessions with the same value share a prompt cache. */
  conversation?: string;
  /** A pinned session is never swept. */
  pinned?: boolean;
  /** The session that this one is a subagent of. Any name for it will do, and its id is stored. */
  parent?: string;
  /** An application's own labels. Setting some keeps the others. */
  metadata?: Record<string, string>;
};

/** A piece of work that a session handed to a subagent. */
export type SubagentTask = {
  task_id: string;
  name?: string;
  familiar_name?: string;
  agent_type?: string;
  status?: string;
  dependencies?: string[];
  created_at?: string;
  started_at?: string;
  completed_at?: string;
  input_tokens?: number;
  output_tokens?: number;
  summary?: string;
  error?: string;
};

/** An allowance that is renewed every so many minutes. */
export type LimitWindow = { minutes: number; used_percent: number; resets_at: string | null };

/** A process, and a moment at which it was running, which tells it from a later owner of its id. */
export type Process = {
  pid: number;
  seen: string;
  host?: string;
  /** Stays the same when the host name changes. */
  machine?: string;
  /** When it started, in Linux clock ticks since boot. */
  ticks?: number;
  /** Which boot that was. */
  boot?: string;
  /** It claimed the session itself, and was not recorded by `run`. Its claim starts no turn. */
  own?: boolean;
};

/** The events that an agent reports as they are, and that are stored as they are. */
export type Report =
  | { type: "turn"; state: "started" | "finished"; error?: string }
  | { type: "gate"; gate: string; decision: string; reason?: string }
  | { type: "merge"; state: "ready" | "started" | "merged" }
  | { type: "error"; message: string }
  | { type: "file_read"; path: string }
  | { type: "subagents"; tasks: SubagentTask[] }
  /** An application's own event. No model sees it. */
  | { type: "custom"; name: string; data?: unknown };

/** What logbook's own logs hold. `docs/format.md` says what each type means. */
export type StoredEvent =
  | Report
  | Details & {
    type: "session";
    format: number;
    id: string;
    /** Only a companion has it. */
    source?: string;
    /** The name of the plan's file, if the usual one was taken. */
    plan_file?: string;
    cloned_from?: string;
  }
  | Details & { type: "details"; title?: string }
  /**
   * The session with this source and id was given this one as its parent. It counts while its own
   * `parent` still says so.
   */
  | { type: "child"; source: string; id: string }
  | {
    type: "message";
    id: string;
    /** Left out, it is the active node. */
    parent?: string | null;
    role: Role;
    content: Block[];
    model?: string;
    usage?: Usage;
    /** The speed or tier of service, if it is not the usual one, such as `fast` or `batch`. */
    tier?: string;
    /** Who served it, if not the session's provider. */
    provider?: string;
    side_requests?: SideRequest[];
    duration_ms?: number;
    /** Why the model stopped, in its provider's words. */
    stop_reason?: string;
    native?: Native;
    compacted_count?: number;
    /** The queued message that this one was taken from. */
    dequeued?: string;
    /** More blocks of the latest reply, in logs that spread a reply over records. */
    continues?: boolean;
    /** Left out, a reply ends its turn if it calls no tool. */
    ends_turn?: boolean;
  }
  /** A rewind: the session goes on from this node. */
  | { type: "fork"; node: string | null }
  /** From here on, on this branch only, the model sees `content` for this node, or else nothing. */
  | { type: "edited"; node: string; content: Block[] | null }
  | {
    type: "compaction";
    id: string;
    summary: string;
    before?: string;
    /** What making the summary took. */
    model?: string;
    usage?: Usage;
    /** It holds only for what goes on from here, and not for a later branch off a kept message. */
    local?: boolean;
    /** The system messages at the head of the path stay there. Readers set it in logbook's logs. */
    keeps_system?: boolean;
    /** So many of the latest prompts stay on the path, before the summary. Only decoders set it. */
    keeps_prompts?: number;
  }
  | { type: "inherited" | "resumed" | "iteration" }
  /** Withdraws all that is open, or only the plan `revision` or the `question`. */
  | { type: "dismissed"; revision?: number; question?: string }
  /** The MCP server through which another tool's agent gets its replies. */
  | { type: "listener"; process: Process }
  | { type: "queued"; id: string; text: string }
  | { type: "process"; process: Process | null }
  /** A person had this process stopped in this turn, so its end is no loss. */
  | { type: "stopped"; pid: number; turn: number }
  | { type: "ended"; as: Ending; reason?: string }
  /** `edited` if it came from the file, and `in_dialog` if from the agent's own dialog. */
  | { type: "plan"; revision: number; text: string; edited?: boolean; in_dialog?: boolean }
  /** Here and below, `dialog` is the hook's process, if the agent's own dialog shows it too. */
  | { type: "plan_ready"; revision: number; dialog?: Process }
  | {
    type: "verdict";
    revision: number;
    approved: boolean;
    comment?: string;
    in_dialog?: boolean;
    accept_edits?: boolean;
  }
  | { type: "plan_swept"; revision: number }
  | { type: "planning"; prompt: string; config?: string; iterations?: number }
  | { type: "planning_status"; status: PlanningStatus }
  | {
    type: "question";
    id: string;
    text: string;
    choices?: string[];
    dialog?: Process;
    /** With these, it asks for permission to run this call. */
    tool?: string;
    input?: unknown;
    /** The AI SDK's id for it. It is withdrawn as soon as the conversation goes on or branches. */
    approval?: string;
  }
  | { type: "answer"; id: string; text: string; in_dialog?: boolean }
  /** The agent has had the answer to `question`, or the verdict on `revision`. */
  | { type: "received"; question?: string; revision?: number }
  | { type: "transcript"; path: string };

/** What only decoders emit, to say what other tools' logs say. */
export type DecodedEvent =
  /** An id that a message may name as its parent. It stands for `parent`, else the active node. */
  | { type: "link"; id: string; parent?: string | null }
  /** The agent now works in this directory. The session's own, where it resumes, stays. */
  | { type: "moved"; cwd: string }
  /** The agent now works on this git branch, or with "" on none. */
  | { type: "checkout"; branch: string }
  /** The model no longer sees this node. */
  | { type: "hidden"; node: string }
  | {
    type: "usage";
    /** The same wherever this reply is repeated. Empty if it never is. */
    reply: string;
    model: string;
    usage: Usage;
    /** The part of `cache_write` that is kept for an hour, which costs more. */
    cache_write_1h?: number;
    /** The log says that another session made this reply, and this one only has a copy of it. */
    copied?: boolean;
    /** The reply is not in the log yet. If it comes, this event is given again, without the flag. */
    before_reply?: boolean;
    /** The tokens count in totals but belong to no message, as with a request to an advisor. */
    side_request?: boolean;
    /** Who served it, in the log's own words, such as `ollama` or `amazon-bedrock`. */
    provider?: string;
    /** The speed or tier of service, if it is not the usual one, such as `fast` or `priority`. */
    tier?: string;
  }
  /** What the tool itself reckons that these tokens of a model cost. Replies count them already. */
  | { type: "reckoning"; model: string; usage: Usage & { cost_usd: number } }
  /** This many more replies lack some of their tokens in the log. It is negative once they come. */
  | { type: "tokens_missing"; replies: number }
  /** How much of a subscription's allowances is used. */
  | { type: "limits"; windows: LimitWindow[] }
  | {
    type: "activity";
    phase?: "running" | "open" | Ending;
    /** This log marks its turns, so from here on messages do not set the phase. */
    marks_turns?: boolean;
    turn?: number;
    kind?: LineKind;
    text?: string;
  };

/** One thing that happened in a session of any source. Later releases may add types and fields. */
export type Event = (StoredEvent | DecodedEvent) & {
  /** RFC 3339 in UTC, or "" if the log does not say. */
  time: string;
  seq?: number;
  /** The node that is active after this event. */
  active?: string | null;
  key?: string;
  /** A plan, question or reply that was read out of another tool's messages, and is in them too. */
  mirrored?: boolean;
};

export type EventOf<T extends Event["type"]> = Extract<Event, { type: T }>;

/** One allowance of one tool. `seen` is when the tool reported it. */
export type UsageLimit = LimitWindow & { origin: string; source: string; seen: string };
