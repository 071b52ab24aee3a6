/** The events in one of logbook's own logs, parsed without logbook's help. */
export function eventsStoredIn(path: string) {
  const lines = Deno.readTextFileSync(path).trimEnd().split("\n");
  return lines.filter((line) => !line.endsWith("<torn>")).map((line) => JSON.parse(line));
}
