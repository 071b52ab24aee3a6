/** Takes apart what Cursor sends as the user: context, the time, and then the person's words. */
import { toUtc } from "../../base/time.ts";
import { withoutLeadingElements } from "../elements.ts";

interface Prompt {
  role: "user" | "system";
  text: string;
  time: string;
}

const QUERY_START = "<user_query>";
const QUERY_END = "</user_query>";
const IMAGES = /^(?:\[Image\]\s*)+/;
const CONTEXT = /^<(?!user_query>)(timestamp|rules|[a-z]+_[a-z_]+)[ >]/;
/** How the prompts begin that Cursor sends by itself, and wraps like a person's words. */
const FOLLOW_UPS = [
  "Briefly inform the user about the task result",
  "Perform any necessary follow-up actions",
  "The above subagent result is already visible to the user",
  "Your previous response was interrupted. Continue",
];
/** As in `Monday, Oct 5, 2026, 6:23 PM (UTC+5:30)`. */
const TIMESTAMP =
  /<timestamp>\w+, (\w{3})\w* (\d\d?), (\d{4}), (\d\d?):(\d\d)\s([AP])M \(UTC(?:([+-])(\d\d?)(:\d\d)?)?\)/;
const MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

export function promptIn(sent: string): Prompt {
  // An attached file may quote any tag, so the context is taken off before the query is sought.
  const rest = withoutLeadingElements(sent.trimStart().replace(IMAGES, ""), CONTEXT);
  const start = rest.indexOf(QUERY_START);
  const context = sent.slice(0, sent.length - rest.length + Math.max(0, start));
  const time = timeIn(context.slice(context.lastIndexOf("<timestamp>")));
  const text = (start < 0 ? rest : queryIn(rest.slice(start))).trim() ||
    (IMAGES.exec(sent)?.[0].trim() ?? "");
  if (!text) return { role: "system", text: sent.trim(), time };
  // A prompt that had to wait may be wrapped twice.
  if (start >= 0 && text.startsWith("<timestamp>") && text.endsWith(QUERY_END)) {
    return { ...promptIn(text), time };
  }
  const isFollowUp = FOLLOW_UPS.some((words) => text.startsWith(words));
  return { role: isFollowUp ? "system" : "user", text, time };
}

function queryIn(element: string): string {
  const end = element.lastIndexOf(QUERY_END);
  return element.slice(QUERY_START.length, end < 0 ? undefined : end);
}

function timeIn(text: string): string {
  const match = TIMESTAMP.exec(text);
  if (!match) return "";
  const [, month, day, year, hour, minute, half, sign = "+", zoneHours = 0, zoneMinutes = ""] =
    match;
  const date = `${year}-${twoDigits(MONTHS.indexOf(month) + 1)}-${twoDigits(day)}`;
  const clock = `${twoDigits(Number(hour) % 12 + (half === "P" ? 12 : 0))}:${minute}`;
  return toUtc(`${date}T${clock}${sign}${twoDigits(zoneHours)}${zoneMinutes}`);
}

function twoDigits(number: number | string): string {
  return String(number).padStart(2, "0");
}
