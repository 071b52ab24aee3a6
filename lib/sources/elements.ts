/** Takes off the elements that a text begins with. `opening` captures the name of the first. */
export function withoutLeadingElements(text: string, opening: RegExp): string {
  while (true) {
    const tag = opening.exec(text)?.[1];
    const end = tag ? text.indexOf(`</${tag}>`) : -1;
    if (end < 0) return text;
    text = text.slice(end + `</${tag}>`.length).trimStart();
  }
}
