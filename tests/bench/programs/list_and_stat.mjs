// The same as `list_and_stat.ts`, for Node.
import { readdirSync, statSync } from "node:fs";
import process from "node:process";

const projects = `${process.env.HOME}/.claude/projects`;

function countFiles(folder) {
  let files = 0;
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    const path = `${folder}/${entry.name}`;
    if (entry.isDirectory()) files += countFiles(path);
    else if (statSync(path).isFile()) files++;
  }
  return files;
}
console.log(`${countFiles(projects)}`);
