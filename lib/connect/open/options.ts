export const OPEN_OPTIONS = ["with", "cwd", "force", "onStart"] as const;
