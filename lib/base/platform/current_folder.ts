/** The working directory. If it is gone, a runtime's own error gives no way forward. */
export function currentFolder(ask: () => string): string {
  try {
    return ask();
  } catch (cause) {
    const message = "Cannot use the working directory: it was deleted or cannot be read, " +
      "so change to another with cd";
    throw new Error(message, { cause });
  }
}
