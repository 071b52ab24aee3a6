/** The names of the plan tools. They are apart from the tools so that naming one loads no zod. */

/** The name of the tool that saves a session's plan. */
export const WRITE_SESSION_PLAN_TOOL = "write_session_plan";

/** The name of the tool that reads a session's plan. */
export const READ_SESSION_PLAN_TOOL = "read_session_plan";

/** The name of the tool that hands a plan to the user for review. */
export const EXIT_PLAN_MODE_TOOL = "exit_plan_mode";
