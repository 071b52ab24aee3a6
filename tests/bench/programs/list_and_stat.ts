// The least that any status without a daemon must do.
const projects = `${Deno.env.get("HOME")}/.claude/projects`;
let files = 0;
for (const project of Deno.readDirSync(projects)) {
  for (const { name } of Deno.readDirSync(`${projects}/${project.name}`)) {
    if (Deno.statSync(`${projects}/${project.name}/${name}`).isFile) files++;
  }
}
console.log(files);
