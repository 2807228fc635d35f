import type { Project, Survey } from "./survey.ts";

const SETUP_TARGETS = ["deps", "dependencies", "install-deps", "setup", "bootstrap"];
const CHECK_TARGETS = [["lint"], ["test", "tests", "check"]];

/** A Makefile mostly wraps the tools that were recognised, whose own commands write reports. So it comes last. */
export async function makeProjects(survey: Survey, others: Project[]): Promise<Project[]> {
  const path = ["GNUmakefile", "makefile", "Makefile"].find((name) => survey.has("", name));
  if (!path) return [];
  const rules = (await survey.text(path)).matchAll(/^(\w[\w ./-]{0,200}):(?!:?=)/gm);
  const targets = [...rules].flatMap(([, names = ""]) => names.split(" "));
  const command = (names: string[]): string[] =>
    names
      .filter((name) => targets.includes(name))
      .map((name) => `make ${name}`)
      .slice(0, 1);
  const checks = CHECK_TARGETS.flatMap(command);
  if (others.some((project) => project.checks.length > 0)) {
    if (checks.length > 0)
      survey.notes.add(`${path} also offers ${checks.join(" and ")}, which may do more than these checks.`);
    return [];
  }
  const setup = others.length > 0 ? [] : command(SETUP_TARGETS);
  return setup.length + checks.length > 0 ? [{ tool: "make", path, setup, checks }] : [];
}
