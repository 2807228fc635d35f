import { posix } from "node:path";
import { WORKSPACE_DIR } from "@nightjar/protocol";
import { quote } from "shlex";
import { at, entriesAt, inFolder, textsAt } from "../files.ts";
import { isBelow, isMember } from "../project-folders.ts";
import type { Project, Survey } from "./survey.ts";

const MANIFESTS = /^(pyproject\.toml|setup\.py|((dev|test)[-_])?requirements([-_.](dev|tests?))?\.txt)$/;
const TEST_NAMES = ["test", "tests", "testing"];
const DEV_NAMES = ["dev", "develop", "development", "local"];
const TEST_FILE = /(^|\/)(test_[^/]*|[^/]*_test|tests)\.py$/;
const INSTALL_UV = "command -v uv >/dev/null || python3 -m pip install --user uv";
const MAKE_VENV = ["python3 -m venv .venv", "echo '*' > .venv/.gitignore"];
const ACTIVATE = ". .venv/bin/activate";

interface Installation extends Pick<Project, "tool" | "tools" | "setup"> {
  file: string;
  /** Text that names the packages which get installed. */
  packages: string;
  /** The command that installs one more. */
  add: string;
}

export async function pythonProjects(survey: Survey): Promise<Project[]> {
  const projects: Project[] = [];
  const roots: { folder: string; manifest: unknown }[] = [];
  const sources = [...survey.files.ids.keys()].filter((path) => path.endsWith(".py"));
  const hasSplitRequirements = survey.paths(/\.txt$/).some((path) => path.startsWith("requirements/"));
  for (const folder of new Set([...(hasSplitRequirements ? [""] : []), ...survey.folders(MANIFESTS)])) {
    const isLocked = survey.has(folder, "uv.lock") || survey.has(folder, "poetry.lock");
    const above = roots.filter((root) => isBelow(folder, root.folder));
    if (above.some((root) => isMember(folder, root.folder, membersOf(root.manifest)))) continue;
    if (above.length > 0 && !isLocked && !survey.has(folder, "pyproject.toml")) continue;
    const own = sources.filter((path) => isBelow(path, folder));
    const manifest = await survey.data(inFolder(folder, "pyproject.toml"));
    const installation = own.length > 0 && (await install(survey, folder, manifest));
    if (!installation) continue;
    roots.push({ folder, manifest });
    projects.push(
      project(
        survey,
        folder,
        manifest,
        installation,
        own.some((path) => TEST_FILE.test(path)),
      ),
    );
  }
  if (projects.length < 2) return projects;
  survey.notes.add("Each Python project has its own .venv, and only the first one's is on PATH.");
  return projects.map((one, index) => (index === 0 ? one : { ...one, programs: [] }));
}

function project(
  survey: Survey,
  folder: string,
  manifest: unknown,
  installation: Installation,
  hasTests: boolean,
): Project {
  const { tool, tools, file, packages, add } = installation;
  const [setup, checks] = [[...installation.setup], [] as string[]];
  const installs = (name: string): boolean => new RegExp(`(^|["'\\s])${name}\\b`, "im").test(packages);
  const configuresRuff =
    at(manifest, "tool", "ruff") || survey.has(folder, "ruff.toml") || survey.has(folder, ".ruff.toml");
  if (configuresRuff && installs("ruff")) checks.push(`${ACTIVATE} && ruff check --no-fix`);
  if (hasTests && survey.has(folder, "manage.py") && !installs("pytest")) {
    checks.push(`${ACTIVATE} && python manage.py test --noinput`);
  } else if (hasTests) {
    if (!installs("pytest")) setup.push(`${add} pytest`);
    checks.push(`${ACTIVATE} && python -m pytest --junitxml="${survey.report()}"`);
  }
  const programs = [posix.join(WORKSPACE_DIR, folder, ".venv/bin")];
  return { tool, path: inFolder(folder, file), tools, setup, checks, programs };
}

async function install(survey: Survey, folder: string, manifest: unknown): Promise<Installation | null> {
  const extras = at(manifest, "project", "optional-dependencies");
  const groups = at(manifest, "dependency-groups");
  const [extra, group] = [extras, groups].map((table) => forTests((name) => at(table, name) !== undefined));
  const listed = [
    at(manifest, "project", "dependencies"),
    extra && at(extras, extra),
    group && at(groups, group),
  ];
  const add = "uv pip install --python .venv";

  if (survey.has(folder, "uv.lock")) {
    const flags = [
      at(manifest, "tool", "uv", "workspace") && "--all-packages",
      extra && `--extra ${extra}`,
      group && group !== "dev" && `--group ${group}`,
    ];
    const development = [manifest, ...(await memberManifests(survey, folder, manifest))].map((one) => [
      at(one, "dependency-groups", "dev"),
      at(one, "tool", "uv", "dev-dependencies"),
    ]);
    const packages = listing([listed, development]);
    const setup = [["uv sync --frozen", ...flags.filter(Boolean)].join(" ")];
    return { tool: "uv", file: "uv.lock", tools: [INSTALL_UV], setup, packages, add };
  }
  if (survey.has(folder, "poetry.lock") || at(manifest, "tool", "poetry", "dependencies")) {
    const poetry = at(manifest, "tool", "poetry");
    const optional = forTests((name) => at(poetry, "group", name, "optional") === true);
    const flags = `${optional ? ` --with ${optional}` : ""}${extra ? ` --extras ${extra}` : ""}`;
    const required = entriesAt(poetry, "group").filter(
      ([name, table]) => name === optional || !at(table, "optional"),
    );
    return {
      ...{ tool: "poetry", file: "pyproject.toml", add },
      tools: [INSTALL_UV, "command -v poetry >/dev/null || uv tool install poetry"],
      setup: [...MAKE_VENV, `(${ACTIVATE} && poetry install --no-interaction${flags})`],
      packages: listing([listed, at(poetry, "dependencies"), at(poetry, "dev-dependencies"), required]),
    };
  }

  const requirements = requirementFiles(survey, folder);
  const hasSetupFile = survey.has(folder, "setup.py");
  const isPackage = hasSetupFile || Boolean(at(manifest, "build-system"));
  const dependencies = textsAt(manifest, "project", "dependencies");
  if (!isPackage && !at(manifest, "project") && requirements.length === 0) return null;
  const legacy = `${await survey.text(inFolder(folder, "setup.py"))}\n${await survey.text(inFolder(folder, "setup.cfg"))}`;
  const legacyExtras = legacy.slice(Math.max(legacy.indexOf("extras_require"), 0));
  const chosen =
    extra ??
    forTests(
      (name) =>
        legacy.includes("extras_require") &&
        new RegExp(`["']${name}["']\\s*:|^${name}\\s*=`, "m").test(legacyExtras),
    );
  const targets = [
    ...requirements.map((name) => `-r ${name}`),
    // Without a build system it is an application, which setuptools often cannot build.
    ...(isPackage
      ? [`-e ${quote(chosen ? `.[${chosen}]` : ".")}`]
      : [...dependencies, ...textsAt(extras, extra ?? "")].filter((name) => /^\w/.test(name)).map(quote)),
    ...(group ? [`--group ${group}`] : []),
  ];
  const pip = ".venv/bin/python -m pip install";
  const texts = await Promise.all(requirements.map((name) => survey.text(inFolder(folder, name))));
  return {
    tool: "pip",
    file: requirements[0] ?? (survey.has(folder, "pyproject.toml") ? "pyproject.toml" : "setup.py"),
    setup: [
      ...MAKE_VENV,
      ...(group ? [`${pip} 'pip>=25.1'`] : []),
      ...(targets.length > 0 ? [`${pip} ${targets.join(" ")}`] : []),
    ],
    packages: `${listing(listed)}\n${texts.join("\n").replace(/#.*/g, "")}`,
    add: pip,
  };
}

function membersOf(manifest: unknown): string[] {
  return textsAt(manifest, "tool", "uv", "workspace", "members");
}

function memberManifests(survey: Survey, root: string, manifest: unknown): Promise<unknown[]> {
  const members = survey
    .folders(/^pyproject\.toml$/)
    .filter((folder) => isMember(folder, root, membersOf(manifest)));
  return Array.fromAsync(members, (folder) => survey.data(inFolder(folder, "pyproject.toml")));
}

/** What is meant for tests, or else for development, which is often much more. */
function forTests(exists: (name: string) => boolean): string | undefined {
  return [...TEST_NAMES, ...DEV_NAMES].find(exists);
}

function requirementFiles(survey: Survey, folder: string): string[] {
  const forTesting = [...TEST_NAMES, ...DEV_NAMES].flatMap((name) => [
    ...["-", "_", ".", "/"].map((joint) => `requirements${joint}${name}.txt`),
    ...["-", "_"].map((joint) => `${name}${joint}requirements.txt`),
    `${name}/requirements.txt`,
  ]);
  const base = ["requirements.txt", "requirements/base.txt", "requirements/common.txt"];
  return [base, forTesting].flatMap((names) => names.find((name) => survey.has(folder, name)) ?? []);
}

function listing(data: unknown): string {
  return typeof data === "string"
    ? data
    : entriesAt(data)
        .map(([key, value]) => `${key} ${listing(value)}`)
        .join("\n");
}
