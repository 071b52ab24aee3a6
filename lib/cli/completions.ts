/** Completion scripts, made from the command table. */
import { type Command, flagsOf } from "./command.ts";

export function completionsFor(shell: string, commands: readonly Command[]): string {
  if (shell === "fish") return fish(commands);
  if (shell === "bash") {
    return `# Add to ~/.bashrc: source <(logbook completions bash)\n${bash(commands)}`;
  }
  return "# Add to ~/.zshrc, after compinit: source <(logbook completions zsh)\n" +
    `autoload -U +X bashcompinit && bashcompinit\n${bash(commands)}`;
}

/** The words that may follow `prefix`, which is "" or the name of a group. */
function wordsAfter(prefix: string, commands: readonly Command[]): string[] {
  const rests = commands.filter(({ name }) => name.startsWith(prefix)).map(({ name }) =>
    name.slice(prefix.length)
  );
  return [...new Set(rests.map((rest) => rest.split(" ")[0]))];
}

function bash(commands: readonly Command[]): string {
  // The longest names come first, or "inbox" would take the words of "inbox dismiss".
  const longestFirst = commands.toSorted((a, b) => b.name.length - a.name.length);
  const values = longestFirst.flatMap((command) =>
    Object.entries(flagsOf(command)).flatMap(([name, { choices }]) =>
      choices ? `    "${command.name} "*"--${name} ") words="${choices.join(" ")}" ;;` : []
    )
  );
  const flags = longestFirst.map((command) => {
    const names = Object.keys(flagsOf(command)).map((name) => `--${name}`);
    const words = [...command.choices ?? [], ...wordsAfter(`${command.name} `, commands)];
    return `    "${command.name} "*) words="${words.join(" ")}" flags="${names.join(" ")}" ;;`;
  });
  const groups = wordsAfter("", commands).filter((word) =>
    !commands.some(({ name }) => name === word)
  )
    .map((group) => `    "${group} ") words="${wordsAfter(`${group} `, commands).join(" ")}" ;;`);
  return `_logbook() {
  local current="\${COMP_WORDS[COMP_CWORD]}" typed="" words="" flags="--help --version" at
  for ((at = 1; at < COMP_CWORD; at++)); do typed+="\${COMP_WORDS[at]} "; done
  case "$typed" in
${[...values, ...flags, ...groups].join("\n")}
    "") words="${wordsAfter("", commands).join(" ")}" ;;
  esac
  [[ "$current" == -* ]] && words="$flags"
  COMPREPLY=($(compgen -W "$words" -- "$current"))
}
complete -o default -F _logbook logbook`;
}

function fish(commands: readonly Command[]): string {
  const quoted = (text: string): string => `'${text.replace(/[\\']/g, "\\$&")}'`;
  const offer = (pattern: string, rest: string): string =>
    `complete -c logbook -n ${quoted(`__logbook_typed "${pattern}"`)} ${rest}`;
  const lines = commands.flatMap((command) => {
    const words = command.name.split(" ");
    return [
      offer(
        ["", ...words.slice(0, -1)].join(" "),
        `-f -a ${words.at(-1)} -d ${quoted(command.summary)}`,
      ),
      ...words.length > 1 ? [offer("", `-f -a ${words[0]}`)] : [],
      ...command.choices
        ? [offer(` ${command.name}*`, `-f -a ${quoted(command.choices.join(" "))}`)]
        : [],
      ...Object.entries(flagsOf(command)).map(([name, { short, value, choices, help }]) => {
        const takes = choices ? ` -x -a ${quoted(choices.join(" "))}` : value ? " -r" : "";
        return offer(
          ` ${command.name}*`,
          `-l ${name}${short ? ` -s ${short}` : ""}${takes} -d ${quoted(help)}`,
        );
      }),
    ];
  });
  return `# Save as ~/.config/fish/completions/logbook.fish
function __logbook_typed
  set -l words (commandline -opc)
  string match -q -- "logbook$argv[1]" (string join " " -- logbook $words[2..])
end
${[...new Set(lines)].join("\n")}`;
}
