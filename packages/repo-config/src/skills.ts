import { posix } from "node:path";
import { z } from "zod";
import type { Skill } from "./agent-config.ts";
import { type Document, readDocument } from "./front-matter.ts";
import { asName, oneLine } from "./labels.ts";
import { CONFIG_LIMITS } from "./limits.ts";
import { firstParagraph } from "./markdown.ts";
import type { Place } from "./place.ts";
import { describeScope, scopeOf } from "./scope.ts";
import { usableRules } from "./tool-rules.ts";
import { joinPath } from "./tree.ts";

const SKILL_FILE = /(^|\/)skill\.md$/i;

export interface SkillFile {
  kind: Skill["kind"];
  path: string;
  name: string;
  /** The nested folder whose `.claude` holds it, or "". */
  within: string;
}

/** A skill's own folders may hold further SKILL.md files, as examples. */
export async function findSkills(place: Place, folder: string, within = ""): Promise<SkillFile[]> {
  const files = await place.list("skill", folder);
  const folderOf = (path: string): string => joinPath(posix.dirname(path));
  const homes = new Map(files.filter((path) => SKILL_FILE.test(path)).map((path) => [folderOf(path), path]));
  const outermostHome = (path: string): string | undefined => {
    const parts = path.split("/");
    return parts.map((_, end) => parts.slice(0, end).join("/")).find((above) => homes.has(above));
  };
  const strays = files.filter((path) => outermostHome(path) === undefined);
  for (const stray of new Set(
    strays.map((path) => joinPath(folder, posix.relative(folder, path).split("/")[0] ?? "")),
  ))
    place.skip("skill", stray, "A skill is a folder that holds a SKILL.md.");
  return [...homes]
    .filter(([home, path]) => outermostHome(path) === home)
    .map(([home, path]) => ({
      kind: "skill",
      path,
      within,
      name: posix.basename(home) || (place.plugin ?? ""),
    }));
}

export async function findCommands(place: Place, folder: string): Promise<SkillFile[]> {
  return (await place.listMarkdown("command", folder)).map((path) => {
    const inside = posix.relative(folder, path) || posix.basename(path);
    return { kind: "command", path, within: "", name: inside.replace(/\.md$/i, "").replaceAll("/", ":") };
  });
}

function allowedToolsOf(document: Document, trusted: boolean): string[] {
  const rules = document.list("allowed-tools") ?? [];
  if (trusted) return usableRules(document, "allow", rules);
  if (rules.length > 0) document.remark("Its allowed-tools count only once an admin marks the repo trusted.");
  return [];
}

function toSkill(place: Place, file: SkillFile, name: string, document: Document, trusted: boolean): Skill {
  const folder = place.inSandbox(posix.dirname(file.path));
  const description = [
    document.text("description") ?? firstParagraph(document.body),
    document.text("when_to_use"),
  ];
  const isForked = document.choice("context", z.literal("fork"), "fork") !== null;
  const [agent, ownName] = [document.text("agent"), document.text("name")];
  if (agent && !isForked) document.remark("Its agent counts only with `context: fork`.");
  if (ownName && asName(ownName) !== asName(file.name))
    document.remark(
      `It is named after its ${file.kind === "skill" ? "folder" : "file"}, not by its name field.`,
    );
  const hidden = document.flag("disable-model-invocation") ?? document.flag("hide-from-slash-command-tool");
  return {
    kind: file.kind,
    name,
    source: place.qualified(file.path),
    description: oneLine(description.join(" "), CONFIG_LIMITS.descriptionChars),
    argumentHint: oneLine(document.text("argument-hint") ?? "", 200) || null,
    argumentNames: (document.list("arguments") ?? []).filter((each) => /^[a-z_]\w*$/i.test(each)),
    body: place.withPlaces(document.body).replace(/\$\{CLAUDE_SKILL_DIR\}/g, () => folder),
    folder,
    scope: scopeOf(file.within, document),
    forModel: hidden !== true,
    forPeople: document.flag("user-invocable") !== false,
    allowedTools: allowedToolsOf(document, trusted),
    disallowedTools: usableRules(document, "deny", document.list("disallowed-tools") ?? []),
    agent: isForked ? (agent ?? "general-purpose") : null,
  };
}

function remarksOn({ scope, forModel }: Skill): string[] {
  if (!forModel) return ["Only people can use it."];
  return scope ? [`The model is told of it when ${describeScope(scope)}.`] : [];
}

/** Of two with one name the first counts, unless the second is a nested folder's, which then joins its name. */
export async function loadSkills(place: Place, files: SkillFile[], trusted: boolean): Promise<Skill[]> {
  const skills = new Map<string, Skill>();
  const loadedFrom = new Map<string, string>();
  const read = files.map(async (file) => ({ file, document: await readDocument(place.tree, file.path) }));
  for (const { file, document } of await Promise.all(read)) {
    const plain = place.qualified(asName(file.name));
    const name = skills.has(plain) && file.within ? asName(`${file.within}:${plain}`) : plain;
    const skip = (why: string): void => place.skip(file.kind, file.path, why, name);
    const twin = "why" in document ? undefined : loadedFrom.get(`${plain} ${document.realPath}`);
    if (twin === file.path) continue;
    if ("why" in document) skip(document.why);
    else if (twin) skip(`It is the same as ${twin}.`);
    else if (skills.has(name)) skip(`${skills.get(name)?.source} has the same name.`);
    else if (document.body === "" && !document.text("description")) skip("It is empty.");
    else {
      const skill = toSkill(place, file, name, document, trusted);
      skills.set(name, skill);
      loadedFrom.set(`${plain} ${document.realPath}`, file.path);
      place.note(file.kind, name, file.path, "onDemand", [...remarksOn(skill), ...document.notes]);
    }
  }
  return [...skills.values()];
}

/** `plugin:ship` and `folder:ship` also answer to `ship`, when no other does. */
export function findSkill(skills: Skill[], written: string): Skill | undefined {
  const name = written.trim().replace(/^\//, "");
  const byEnding = skills.filter((skill) => skill.name.endsWith(`:${name}`));
  return skills.find((skill) => skill.name === name) ?? (byEnding.length === 1 ? byEnding[0] : undefined);
}
