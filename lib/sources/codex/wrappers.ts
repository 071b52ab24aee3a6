/** Tells what a person typed from what Codex and its apps send in that person's name. */
import { withoutLeadingElements } from "../elements.ts";

const ELEMENT = /^<(skill|[a-z]+[_-][\w-]+)[\s>]/;
const INJECTED =
  /^(# AGENTS\.md |<\/?image\b[^>]*>$|Warning: (apply_patch|The maximum|Your account)|You have exceeded the maximum number of tokens|You are performing a CONTEXT CHECKPOINT)/;
const SUMMARY = /^Another language model started to solve this problem/;
const NOTICE = /^\s*<(user_shell_command|subagent_notification|hook_prompt)[\s>]/;
const LEADING_CONTEXT =
  /^\s*<(\w+[_-](?:[\w-]+[_-])?(?:context|instructions)|turn_aborted|skill|recommended_plugins|user_action|user_shell_command|subagent_notification|hook_prompt)[\s>]/;
const REQUEST_HEADING = /^## My request(?: for \w+)?:/gm;

/** Whether Codex wrote this text of a `user` item. Most such texts are one XML element. */
export function isInjected(given: string): boolean {
  const text = given.trim();
  const name = ELEMENT.exec(text)?.[1];
  const isOneElement = name !== undefined && text.endsWith(`</${name}>`);
  return isOneElement || INJECTED.test(text) || isSummary(text);
}

export function isSummary(text: string): boolean {
  return SUMMARY.test(text);
}

/** Whether it tells of something that happened: a `!` command, a subagent's answer, a hook. */
export function isNotice(text: string): boolean {
  return NOTICE.test(text);
}

/** Separates what a person typed from the context that was put before it. */
export function splitPrompt(text: string): { typed: string; context: string } {
  // Editors put open files, selections and attachments before the request, under headings.
  const heading = /^\s*[#<]/.test(text) && [...text.matchAll(REQUEST_HEADING)].at(-1);
  const request = heading && text.slice(heading.index + heading[0].length).trim();
  if (request) return { typed: request, context: text.slice(0, heading.index).trim() };
  const typed = withoutLeadingElements(text, LEADING_CONTEXT);
  return { typed: typed.trim(), context: text.slice(0, text.length - typed.length).trim() };
}
