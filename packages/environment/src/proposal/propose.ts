import { INPUT_LIMITS, type Proposal } from "@nightjar/protocol";
import { quote } from "shlex";
import type { DevContainer, RepoFiles } from "../contract.ts";
import { readDevContainer } from "../dev-container.ts";
import { folderOf } from "../files.ts";
import { readPins } from "../toolchains/pins.ts";
import { cargoProjects } from "./cargo.ts";
import { noteDependencies } from "./dependencies.ts";
import { goProjects } from "./go.ts";
import { makeProjects } from "./make.ts";
import { mavenProjects } from "./maven.ts";
import { nodeProjects } from "./node.ts";
import { pythonProjects } from "./python.ts";
import { proposeServices } from "./services.ts";
import { type Project, Survey } from "./survey.ts";

const MAX_PROJECTS = 12;
const MAX_NOTES = 50;
const MAX_NOTE_CHARS = 1000;
const OTHER_MANIFESTS = /^(settings\.gradle(\.kts)?|Gemfile|composer\.json|mix\.exs|Pipfile|.*\.sln)$/;

export async function propose(files: RepoFiles): Promise<Proposal> {
  const survey = new Survey(files);
  const devContainer = await describeDevContainer(survey);
  const projects = await findProjects(survey);
  const services = await proposeServices(survey);
  const bringsImage = Boolean(devContainer?.image || devContainer?.build);
  const lacksFeatures = devContainer?.ignored.some((sentence) => sentence.startsWith("features ")) ?? false;
  const image = bringsImage && !lacksFeatures ? null : chooseImage(survey, projects);
  if (bringsImage && lacksFeatures && !image)
    survey.notes.add(
      "Without its features, the dev container's image may lack tools. To use the default image, turn off the repo's dev container setting.",
    );
  if (services.length > 0 && (image || bringsImage))
    survey.notes.add(
      "The services need their servers in the image. Setup can install them once the repo's sudo setting is on.",
    );
  await noteDependencies(survey);

  const checks = projects.flatMap((project) => project.checks.map((check) => inProject(project, [check])));
  if (checks.length === 0) survey.notes.add("No checks were found. Add the command that runs the tests.");
  if (checks.length > INPUT_LIMITS.checks)
    survey.notes.add(
      `Only the first ${INPUT_LIMITS.checks} of ${checks.length} checks are proposed, which is the limit.`,
    );
  const programs = new Set(
    projects.flatMap((project) => project.programs ?? []).filter((path) => !/[:$]/.test(path)),
  );
  return {
    setup: joinSetup(survey, projects),
    checks: checks.slice(0, INPUT_LIMITS.checks),
    ...{ image, sudo: false, services },
    variables: Object.assign(
      programs.size > 0 ? { PATH: [...programs, "$PATH"].join(":") } : {},
      ...projects.map((project) => project.variables),
    ),
    found: [
      ...(devContainer ? [{ tool: "devcontainer", path: devContainer.path }] : []),
      ...projects.map(({ tool, path }) => ({ tool, path })),
    ],
    notes: [...survey.notes].slice(0, MAX_NOTES).map((note) => note.slice(0, MAX_NOTE_CHARS).toWellFormed()),
  };
}

async function findProjects(survey: Survey): Promise<Project[]> {
  const { pins, unsupported, broken } = await readPins(survey.files);
  const projects = [
    ...(await nodeProjects(survey, pins)),
    ...(await pythonProjects(survey)),
    ...goProjects(survey),
    ...(await cargoProjects(survey, pins)),
    ...(await mavenProjects(survey, pins)),
  ];
  projects.push(...(await makeProjects(survey, projects)));
  for (const message of broken) survey.noteBroken(message);
  for (const note of unsupported) survey.notes.add(note);
  const others = survey.paths(OTHER_MANIFESTS);
  if (others.length > 0)
    survey.notes.add(`Nothing is proposed for ${others.join(", ")}: add the commands yourself.`);

  const depth = ({ path }: Project): number => path.split("/").length;
  const leftOut = projects.toSorted((a, b) => depth(a) - depth(b)).slice(MAX_PROJECTS);
  if (leftOut.length > 0)
    survey.notes.add(
      `At most ${MAX_PROJECTS} projects are proposed. Left out: ${leftOut.map(({ path }) => path).join(", ")}.`,
    );
  return projects.filter((project) => !leftOut.includes(project));
}

function inProject({ path }: Project, commands: string[]): string {
  const folder = folderOf(path);
  if (folder === "") return commands.join("\n");
  const grouped = commands.map((command) => (command.includes("; ") ? `{ ${command}; }` : command));
  return [`cd ${quote(folder.startsWith("-") ? `./${folder}` : folder)}`, ...grouped].join(" && ");
}

function joinSetup(survey: Survey, projects: Project[]): string | null {
  const steps = projects
    .filter(({ setup }) => setup.length > 0)
    .map((project) =>
      folderOf(project.path) ? `(${inProject(project, project.setup)})` : inProject(project, project.setup),
    );
  const setup = [...new Set(projects.flatMap((project) => project.tools ?? [])), ...steps].join("\n");
  if (setup.length <= INPUT_LIMITS.commandChars) return setup || null;
  survey.notes.add(
    `Setup would be over the limit of ${INPUT_LIMITS.commandChars} characters. Put it in a script of the repo.`,
  );
  return null;
}

function chooseImage(survey: Survey, projects: Project[]): string | null {
  const lacking = projects.filter((project) => project.image);
  const [first] = lacking;
  if (!first?.image) return null;
  const tools = [...new Set(lacking.map(({ tool }) => tool))].join(" or ");
  if (projects.every(({ tool }) => tool === first.tool || tool === "make")) {
    survey.notes.add(
      `The default image has no ${tools}, so ${first.image} is proposed. Under bubblewrap, the worker's own ${tools} is used instead.`,
    );
    return first.image;
  }
  survey.notes.add(
    `The default image has no ${tools}, and ${first.image} lacks this repo's other tools. Under Docker, name an image that has them all, or pin what is missing in .tool-versions.`,
  );
  return null;
}

async function describeDevContainer(survey: Survey): Promise<DevContainer | null> {
  const reading = await readDevContainer(survey.files);
  if (!reading.ok) survey.notes.add(`${reading.message} The dev container is not used.`);
  if (!reading.ok || !reading.devContainer) return null;
  const { path, image, build, variables, setup, ignored } = reading.devContainer;
  const names = Object.keys(variables);
  const taken = [
    image && `the image ${image}`,
    build && `the image that ${build.dockerfile} builds`,
    names.length > 0 && `the variables ${names.join(", ")}`,
    setup && "the create commands, which run before setup (remove from setup what they already do)",
  ].filter(Boolean);
  const notes = [
    taken.length > 0 && `Taken from ${path}: ${taken.join("; ")}.`,
    build &&
      `Building ${build.dockerfile} runs the repo's code outside the sandbox, so it needs a trusted repo.`,
    /\bsudo\b/.test(setup ?? "") &&
      `The create commands in ${path} use sudo, which needs the repo's sudo setting.`,
    ...ignored.map((sentence) => `${path}: ${sentence}`),
  ];
  for (const note of notes) if (note) survey.notes.add(note);
  return reading.devContainer;
}
