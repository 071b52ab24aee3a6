export const OPEN_OPTIONS = ["with", "cwd", "force", "window", "onStart"] as const;
