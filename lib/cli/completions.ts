/** Completion scripts, made from the command table. */
import { type Command, type Flag, flagsOf } from "./command.ts";

export function completionsFor(shell: string, commands: readonly Command[]): string {
  if (shell === "fish") return fish(commands);
  if (shell === "bash") {
    return `# Add to ~/.bashrc: source <(logbook completions bash)\n${bash(commands)}`;
  }
  return "# Add to ~/.zshrc, after compinit: source <(logbook completions zsh)\n" +
    `autoload -U +X bashcompinit && bashcompinit\n${bash(commands)}`;
}

/** The words that may follow `prefix`, which is "" or the name of a group and a space. */
function wordsAfter(prefix: string, commands: readonly Command[]): string[] {
  const words = commands
    .filter(({ name }) => name.startsWith(prefix))
    .map(({ name }) => name.slice(prefix.length).split(" ")[0]);
  return [...new Set(words)];
}

/** The branches of a `case` over what has been typed. The first one that matches wins. */
function bashCases(commands: readonly Command[]): string[] {
  const cases: string[] = [];
  // The longest names come first, or "inbox" would take the words of "inbox dismiss".
  const longestFirst = commands.toSorted((a, b) => b.name.length - a.name.length);
  for (const command of longestFirst) {
    for (const [flag, { choices }] of Object.entries(flagsOf(command))) {
      if (choices) cases.push(`"${command.name} "*"--${flag} ") words="${choices.join(" ")}"`);
    }
  }
  for (const command of longestFirst) {
    const flags = Object.keys(flagsOf(command)).map((name) => `--${name}`);
    const words = [...command.choices ?? [], ...wordsAfter(`${command.name} `, commands)];
    cases.push(`"${command.name} "*) words="${words.join(" ")}" flags="${flags.join(" ")}"`);
  }
  const firstWords = wordsAfter("", commands);
  for (const group of firstWords) {
    if (commands.some(({ name }) => name === group)) continue;
    cases.push(`"${group} ") words="${wordsAfter(`${group} `, commands).join(" ")}"`);
  }
  cases.push(`"") words="${firstWords.join(" ")}"`);
  return cases;
}

function bash(commands: readonly Command[]): string {
  return `_logbook() {
  local current="\${COMP_WORDS[COMP_CWORD]}" typed="" words="" flags="--help --version" at
  for ((at = 1; at < COMP_CWORD; at++)); do typed+="\${COMP_WORDS[at]} "; done
  case "$typed" in
${bashCases(commands).map((branch) => `    ${branch} ;;`).join("\n")}
  esac
  [[ "$current" == -* ]] && words="$flags"
  COMPREPLY=($(compgen -W "$words" -- "$current"))
}
complete -o default -F _logbook logbook`;
}

function fish(commands: readonly Command[]): string {
  const lines = new Set<string>();
  const offer = (typed: string, options: string): void => {
    lines.add(`complete -c logbook -n ${fishText(`__logbook_typed "${typed}"`)} ${options}`);
  };
  for (const command of commands) {
    const { name, summary, choices } = command;
    const [first, second] = name.split(" ");
    if (second) {
      offer(` ${first}`, `-f -a ${second} -d ${fishText(summary)}`);
      offer("", `-f -a ${first}`);
    } else {
      offer("", `-f -a ${first} -d ${fishText(summary)}`);
    }
    if (choices) offer(` ${name}*`, `-f -a ${fishText(choices.join(" "))}`);
    for (const [flagName, flag] of Object.entries(flagsOf(command))) {
      offer(` ${name}*`, fishFlag(flagName, flag));
    }
  }
  return `# Save as ~/.config/fish/completions/logbook.fish
function __logbook_typed
  set -l words (commandline -opc)
  string match -q -- "logbook$argv[1]" (string join " " -- logbook $words[2..])
end
${[...lines].join("\n")}`;
}

function fishFlag(name: string, { short, value, choices, help }: Flag): string {
  const options = [`-l ${name}`];
  if (short) options.push(`-s ${short}`);
  if (choices) options.push(`-x -a ${fishText(choices.join(" "))}`);
  else if (value) options.push("-r");
  options.push(`-d ${fishText(help)}`);
  return options.join(" ");
}

function fishText(text: string): string {
  return `'${text.replace(/[\\']/g, "\\$&")}'`;
}
