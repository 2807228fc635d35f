import { existsSync } from "node:fs";
import { mkdir, mkdtemp, readFile, rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { type OpenApi, Spec } from "./spec.ts";

const VERSION = "24.0.0";
const MEMBER = "package/generated/api.github.com.json";
const CACHED = join(
  import.meta.dirname,
  `../../../../node_modules/.cache/nightjar-specs/github-${VERSION}.json`,
);

/** As a dependency the package would unpack to 416 MB, of which one file is needed. */
async function download(): Promise<void> {
  await mkdir(dirname(CACHED), { recursive: true });
  const cwd = await mkdtemp(join(dirname(CACHED), "draft-"));
  try {
    const { stdout: archive } = await execa(
      "npm",
      ["pack", "--silent", "--prefer-offline", `@octokit/openapi@${VERSION}`],
      { cwd },
    );
    await execa("tar", ["-xzf", archive, MEMBER], { cwd });
    await rename(join(cwd, MEMBER), CACHED);
  } finally {
    await rm(cwd, { recursive: true, force: true });
  }
}

/** GitHub's own description of its REST API and its webhooks. */
export async function loadGitHubSpec(): Promise<Spec> {
  if (!existsSync(CACHED)) await download();
  const document = JSON.parse(await readFile(CACHED, "utf8")) as OpenApi;
  return new Spec({ ...document, refusal: { $ref: "#/components/schemas/basic-error" } });
}
