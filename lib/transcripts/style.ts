/** The style sheet of an exported page. */
export const STYLE = `
:root {
  color-scheme: light dark;
  --page: #fdfcfa; --ink: #22201d; --faint: #6f6a62; --line: #e4e0d8; --well: #f4f2ed;
  --user: #eaf1fb; --link: #1f5cb8; --good: #1d7440; --bad: #b3301f;
  --added: #dcf3e1; --removed: #fbe3df;
  --mono: ui-monospace, SFMono-Regular, Menlo, Consolas, monospace;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #17181b; --ink: #e3e1dc; --faint: #9b9890; --line: #303238; --well: #202227;
    --user: #1c2739; --link: #8ab6f9; --good: #6fcf97; --bad: #f58c7c;
    --added: #1a3526; --removed: #432322;
  }
}
* { box-sizing: border-box; }
body {
  max-width: 48rem; margin: 0 auto; padding: clamp(1.25rem, 5vw, 3rem) 1rem 4rem;
  background: var(--page); color: var(--ink); font: 1rem/1.6 system-ui, sans-serif;
  overflow-wrap: anywhere;
}
header { margin-bottom: 2rem; padding-bottom: 1.25rem; border-bottom: 1px solid var(--line); }
header h1 { margin: 0 0 1rem; font-size: 1.6rem; line-height: 1.25; }
dl { display: grid; grid-template-columns: max-content 1fr; gap: .1rem 1rem; margin: 0; font-size: .875rem; }
dt, .note, .system { color: var(--faint); }
dd { margin: 0; }
a { color: var(--link); }
nav { margin-top: 1rem; font-size: .875rem; }
nav ol { margin: 0; padding-left: 2.5em; }
nav a { text-decoration: none; }
nav small { float: right; margin-left: 1em; color: var(--faint); }
figure { margin: .6rem 0; }
figcaption { color: var(--faint); font-size: .75rem; }
.bars { display: flex; height: 2.25rem; border-bottom: 1px solid var(--line); }
.bars a {
  flex: 1; max-width: 3rem; opacity: .55;
  background: linear-gradient(var(--link) 0 0) bottom / 80% var(--size) no-repeat;
}
.bars a:hover { opacity: 1; }
article { scroll-margin-top: 1rem; }
img { max-width: 100%; border-radius: .5rem; }
article, .card { margin: 1.5rem 0; }
.user, .card { padding: .75rem 1rem; border-radius: .6rem; }
.user { background: var(--user); }
.card { border: 1px solid var(--line); }
.system { font-size: .875rem; }
.error, .error .label, .rejected, .removed { color: var(--bad); }
.approved, .added { color: var(--good); }
.label {
  display: flex; justify-content: space-between; margin: 0 0 .25rem; color: var(--faint);
  font-size: .72rem; letter-spacing: .06em; text-transform: uppercase;
}
.label time { font-weight: 400; letter-spacing: 0; }
.prose > * { margin: .6rem 0; }
.prose > :last-child { margin-bottom: .25rem; }
.prose :is(h1, h2, h3, h4) { margin-top: 1rem; font-size: 1.1rem; }
blockquote { margin: .5rem 0; padding-left: 1rem; border-left: 3px solid var(--line); }
code, pre { font: .84rem/1.5 var(--mono); }
:not(pre) > code { padding: .1em .3em; border-radius: .25rem; background: var(--well); }
pre { padding: .7rem .8rem; overflow: auto; border-radius: .5rem; background: var(--well); }
table { display: block; overflow-x: auto; border-collapse: collapse; overflow-wrap: normal; }
th, td { padding: .3rem .7rem; border: 1px solid var(--line); }
details { margin: .4rem 0; }
summary {
  overflow: hidden; padding: .3rem 0; color: var(--faint); font-size: .875rem;
  white-space: nowrap; text-overflow: ellipsis; cursor: pointer;
}
summary b { color: var(--ink); }
.aside .prose { padding-left: 1rem; border-left: 3px solid var(--line); color: var(--faint); }
.tool { border: 1px solid var(--line); border-radius: .5rem; }
.tool summary { padding: .35rem .8rem; }
.tool pre { max-height: 32rem; margin: 0; border-top: 1px solid var(--line); border-radius: 0; white-space: pre-wrap; }
.command::before { content: "$ "; color: var(--faint); }
.file { margin: 0; padding: .35rem .8rem; border-top: 1px solid var(--line); font: 600 .8rem/1.5 var(--mono); }
.diff { padding: .4rem 0; }
.diff > * { display: block; padding: 0 .8rem 0 calc(.8rem + 1ch); text-indent: -1ch; text-decoration: none; word-break: break-all; }
.diff ins { background: var(--added); }
.diff del { background: var(--removed); }
.diff i { color: var(--faint); font-style: normal; }
.state { padding: 0 .45em; border: 1px solid; border-radius: 1em; font-size: .75rem; }
.verdicts { margin: .75rem 0 0; padding: .6rem 0 0; border-top: 1px solid var(--line); list-style: none; font-size: .875rem; }
`;
