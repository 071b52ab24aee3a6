/** Tells what a person typed from what Codex and its apps send in that person's name. */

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

interface Prompt {
  typed: string;
  context: string;
}

/** Separates what a person typed from the context that was put before it. */
export function splitPrompt(text: string): Prompt {
  return splitAtHeading(text) ?? splitAfterElements(text);
}

/** Editors put open files, selections and attachments before the request, under headings. */
function splitAtHeading(text: string): Prompt | undefined {
  if (!/^\s*[#<]/.test(text)) return undefined;
  const heading = [...text.matchAll(REQUEST_HEADING)].at(-1);
  if (!heading) return undefined;
  const typed = text.slice(heading.index! + heading[0].length).trim();
  return typed ? { typed, context: text.slice(0, heading.index).trim() } : undefined;
}

function splitAfterElements(text: string): Prompt {
  let typed = text;
  for (let tag = LEADING_CONTEXT.exec(typed); tag; tag = LEADING_CONTEXT.exec(typed)) {
    const closing = `</${tag[1]}>`;
    const end = typed.indexOf(closing);
    if (end < 0) break;
    typed = typed.slice(end + closing.length);
  }
  return { typed: typed.trim(), context: text.slice(0, text.length - typed.length).trim() };
}
