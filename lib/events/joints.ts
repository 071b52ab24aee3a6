import type { Event } from "./types.ts";

/** What a tree needs of an event that makes no node. */
export function jointOf(event: Event): Event | undefined {
  switch (event.type) {
    case "link":
    case "fork":
    case "hidden":
    case "inherited":
      return { ...event, time: "" };
    case "edited":
      // A reader sees what was said, but whether a node was dropped counts in a later summary.
      return { ...event, content: event.content && [] };
    default:
      if (event.active !== undefined) return { type: "activity", time: "", active: event.active };
  }
}
