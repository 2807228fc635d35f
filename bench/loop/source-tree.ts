import { createRepo, FIXTURE_GIT_ENV, type FixtureRepo } from "@nightjar/testing/git-fixtures";
import { execa } from "execa";

const FILES_PER_FOLDER = 20;
const FOLDERS_PER_PACKAGE = 25;
const LINES_PER_FILE = 40;

export function pathOfFile(index: number): string {
  const folder = Math.floor(index / FILES_PER_FOLDER);
  return `packages/p${Math.floor(folder / FOLDERS_PER_PACKAGE)}/src/f${folder % FOLDERS_PER_PACKAGE}/m${index}.js`;
}

function sourceOf(index: number): string {
  const line = (_: unknown, row: number): string => `export const value${row} = ${index * row + row};\n`;
  return `// module ${index}\n${Array.from({ length: LINES_PER_FILE }, line).join("")}`;
}

/** A bare repo with one commit of that many source files, of about 1 KB each. */
export async function createSourceTree(files: number, parent: string): Promise<FixtureRepo> {
  const repo = await createRepo({}, { parent, bare: true });
  const entry = (path: string, text: string): string =>
    `M 644 inline ${path}\ndata ${text.length}\n${text}\n`;
  const input = [
    "commit refs/heads/main\ncommitter Admin <admin@example.test> 0 +0000\ndata 0\n",
    entry(".gitignore", "node_modules/\n"),
    ...Array.from({ length: files }, (_, index) => entry(pathOfFile(index), sourceOf(index))),
  ].join("");
  await execa("git", ["fast-import", "--quiet"], { cwd: repo.path, env: FIXTURE_GIT_ENV, input });
  return repo;
}
