export const MIB = 1024 * 1024;

export const MAX_EVENT_BYTES = 64 * MIB;
export const MAX_PLAN_BYTES = 10 * MIB;
export const MAX_JSON_DEPTH = 256;
export const MAX_LOCK_WAIT_MS = 10_000;
