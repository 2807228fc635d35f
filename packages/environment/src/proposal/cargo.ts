import { HOME_DIR } from "@nightjar/protocol";
import { at, inFolder } from "../files.ts";
import { isBelow } from "../project-folders.ts";
import type { Pin } from "../toolchains/pins.ts";
import type { Project, Survey } from "./survey.ts";

export async function cargoProjects(survey: Survey, pins: Pin[]): Promise<Project[]> {
  const version = pins.find(({ tool }) => tool === "rust")?.install?.match(/^1\.[\d.]+$/)?.[0];
  const roots: string[] = [];
  const projects: Project[] = [];
  for (const folder of survey.folders(/^Cargo\.toml$/)) {
    const isLocked = survey.has(folder, "Cargo.lock");
    if (!isLocked && roots.some((root) => isBelow(folder, root))) continue;
    roots.push(folder);
    const path = inFolder(folder, "Cargo.toml");
    const scope = at(await survey.data(path), "workspace") ? " --workspace" : "";
    const plain = `cargo test${scope} --no-fail-fast`;
    const nextest =
      `config=$(mktemp) && echo "profile.default.junit.path = '${survey.report()}'" > "$config" && ` +
      `cargo nextest run${scope} --no-fail-fast --tool-config-file "nightjar:$config"`;
    // It takes many minutes to build, and leaves out the doc tests, so it is only for repos that chose it.
    const usesNextest = survey.has(folder, ".config/nextest.toml");
    survey.notes.add(
      usesNextest
        ? "The Rust tests give a result per test only where the image has cargo-nextest."
        : "cargo test writes no JUnit report, so the Rust tests are judged by their exit code.",
    );
    projects.push({
      ...{ tool: "cargo", path, image: `rust:${version ?? "1"}` },
      setup: [isLocked ? "cargo fetch --locked" : "cargo fetch"],
      checks: [
        usesNextest ? `if command -v cargo-nextest >/dev/null; then ${nextest}; else ${plain}; fi` : plain,
      ],
      // The official image keeps it outside the home folder.
      variables: { CARGO_HOME: `${HOME_DIR}/.cargo` },
    });
  }
  return projects;
}
