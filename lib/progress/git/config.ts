/** Reads git's configuration, and disarms the filters that a repository has put in it. */

export interface Setting {
  key: string;
  value: string;
  /** Set by the user or the system, and not by the repository or a file that it includes. */
  trusted: boolean;
}

/** The arguments that list every setting in force, for `parseSettings`. */
export const LIST_SETTINGS = ["config", "--list", "--show-scope", "-z"];

const TRUSTED_SCOPES = ["system", "global", "command"];

export function parseSettings(output: string): Setting[] {
  return [...output.matchAll(/([^\0]*)\0([^\0\n]*)\n?([^\0]*)\0/g)]
    .map(([, scope, key, value]) => ({ key, value, trusted: TRUSTED_SCOPES.includes(scope) }));
}

export function valueOf(settings: readonly Setting[], key: string): string | undefined {
  return settings.findLast((setting) => setting.key === key)?.value;
}

/**
 * The settings that put each filter command of the repository back to the user's own, or to none.
 * The user's filters stay on: without git-lfs, a file that was only touched counts as changed.
 * Gives nothing if a filter cannot be turned off.
 */
export function filterOverrides(settings: readonly Setting[]): Map<string, string> | undefined {
  // git-lfs runs these programs itself, so with one of them no filter is safe.
  const extendsLfs = settings.some(({ key, trusted }) =>
    !trusted && /^lfs\.extension\./i.test(key)
  );
  const safe = extendsLfs ? [] : settings.filter(({ trusted }) => trusted);
  const overrides = new Map<string, string>();
  for (const { key, trusted } of settings) {
    const filter = /^(filter\..*)\.(clean|smudge|process)$/s.exec(key)?.[1];
    if (!filter || (trusted && !extendsLfs)) continue;
    // A name that is not UTF-8 cannot be passed back to git.
    if (filter.includes("\ufffd")) return undefined;
    overrides.set(key, valueOf(safe, key) ?? "");
    overrides.set(`${filter}.required`, "false");
  }
  return overrides;
}
