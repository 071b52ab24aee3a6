/** The tools that an agent is given, as a host sees them. */

/** What the host knows of a call. The session never comes from the model. */
export type ToolCall = {
  /** A whole id or `KIND:id`. It is created by the first write. */
  session: string;
  signal?: AbortSignal;
};

/** One tool, in the terms of MCP. */
export type Tool = {
  name: string;
  title: string;
  description: string;
  /** A JSON Schema, of a type that the providers' SDKs take as it is. */
  inputSchema: {
    type: "object";
    properties: Record<string, { description?: string }>;
    required?: string[];
  };
  annotations: { readOnlyHint: boolean; destructiveHint: boolean; openWorldHint: boolean };
  call(input: unknown, call: ToolCall): Promise<{ text: string; isError: boolean }>;
};

/** The tools, and the text that explains to a model how they go together. */
export type Toolset = { instructions: string; tools: Tool[] };

/** How the tools behave. */
export type ToolsetOptions = {
  /**
   * Adds `search_sessions` and `read_session`. A scope has them by default, for its own sessions.
   * Outside one they read every session that is in no scope, whoever's it is.
   */
  recall?: boolean;
  /** With `recall`, lets those two see every project, and not only the current one. */
  allProjects?: boolean;
  /** How long a tool waits for a person before it asks to be called again. By default 50 s. */
  waitMs?: number;
  /** Told of each plan that the model writes. */
  onPlan?: (plan: { session: string; path: string; content: string }) => void;
};
