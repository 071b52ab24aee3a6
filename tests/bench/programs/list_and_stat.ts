// The least that any status without a daemon must do.
const projects = `${Deno.env.get("HOME")}/.claude/projects`;

function countFiles(folder: string): number {
  let files = 0;
  for (const entry of Deno.readDirSync(folder)) {
    const path = `${folder}/${entry.name}`;
    if (entry.isDirectory) files += countFiles(path);
    else if (Deno.statSync(path).isFile) files++;
  }
  return files;
}
console.log(`${countFiles(projects)}`);
