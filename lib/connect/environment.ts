import type { Env } from "../base/host.ts";
import { SOURCES } from "../sources/mod.ts";

/** The environment for a program that we start. A change to `undefined` removes a variable. */
export function childEnvironment(inherited: Env, changes: Env): Record<string, string> {
  // If an agent started us, its session variable is dropped, so that `.` means the new session.
  const outer = SOURCES.map(({ sessionVariable }) => sessionVariable);
  const env: Record<string, string> = {};
  for (const [name, value] of Object.entries({ ...inherited, ...changes })) {
    const isOuter = outer.includes(name) && !(name in changes);
    if (value !== undefined && !isOuter) env[name] = value;
  }
  return env;
}
