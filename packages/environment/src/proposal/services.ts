import { SERVICE_RECIPES, type Service } from "@nightjar/protocol";
import { at, entriesAt, textAt } from "../files.ts";
import { MAX_FILES_OF_A_KIND, type Survey } from "./survey.ts";

type Recipe = keyof typeof SERVICE_RECIPES;

const COMPOSE_NAME = /^(docker-)?compose([.-][\w.-]+)?\.ya?ml$/;
/** Such folders hold no project, but they do hold what the projects' tests run on. */
const COMPOSE_FOR_TESTS = /^(\.devcontainer|\.?docker|tests?|e2e|scripts)\/(docker-)?compose[\w.-]*\.ya?ml$/;
const WORKFLOW = /^(\.(github|gitea|forgejo)\/workflows\/[^/]+\.ya?ml|\.gitlab-ci\.yml)$/;
const MANIFEST =
  /^(package\.json|pyproject\.toml|.*requirements.*\.txt|go\.mod|Cargo\.toml|pom\.xml|build\.gradle(\.kts)?)$/;
const IMAGES: Record<Recipe, RegExp> = {
  postgres: /^(postgres(ql)?|postgis|pgvector|timescaledb.*)$/,
  redis: /^(redis|valkey|redis-stack(-server)?)$/,
};
const NO_DOCKER = "Docker inside the sandbox is not supported";

export async function proposeServices(survey: Survey): Promise<Service[]> {
  const needed = new Set<Recipe>();
  const recipes = Object.keys(IMAGES) as Recipe[];
  const paths = [...survey.files.ids.keys()].filter(
    (path) => COMPOSE_FOR_TESTS.test(path) || WORKFLOW.test(path),
  );
  const composeFiles: string[] = [];
  const others = new Set<string>();
  for (const path of new Set([...survey.paths(COMPOSE_NAME), ...paths.slice(0, MAX_FILES_OF_A_KIND)])) {
    if (!WORKFLOW.test(path)) composeFiles.push(path);
    else if (!(await survey.text(path)).includes("services")) continue;
    for (const name of imageNames(await survey.data(path))) {
      const recipe = recipes.find((one) => IMAGES[one].test(name));
      if (recipe) needed.add(recipe);
      else others.add(name);
      if (recipe && !/^(postgres(ql)?|redis|valkey)$/.test(name))
        survey.notes.add(`${path} uses ${name}, whose extensions the ${recipe} service lacks.`);
    }
  }
  if (composeFiles.length > 0)
    survey.notes.add(
      `${NO_DOCKER}, so Compose (${composeFiles.join(", ")}) cannot run. Declare what the tests need as services instead.`,
    );

  for (const path of survey.paths(MANIFEST)) {
    const uses = [...(await survey.text(path)).matchAll(/testcontainers(<\/groupId>\s*)?.*/gi)].join("\n");
    if (uses === "") continue;
    for (const recipe of recipes) if (uses.includes(recipe)) needed.add(recipe);
    survey.notes.add(
      `${path} uses Testcontainers. ${NO_DOCKER}: declare services, and have the tests use their variables, such as DATABASE_URL, when those are set.`,
    );
  }
  if (others.size > 0)
    survey.notes.add(
      `There is no recipe for ${[...others].join(", ")}. If the tests need one, install it in setup and declare it as a service.`,
    );
  const services = recipes
    .filter((recipe) => needed.has(recipe))
    .map((recipe): Service => SERVICE_RECIPES[recipe]);
  if (services.length > 0) {
    const names = services
      .flatMap((service) => Object.keys(service.variables ?? {}))
      .filter((name) => name.endsWith("_URL"));
    survey.notes.add(
      `The services start empty, on 127.0.0.1 and with no password. Tests find them through ${names.join(" and ")}: add variables if yours expect other names.`,
    );
  }
  return services;
}

/** Compose has `services` at the top, GitLab there or in a job, and GitHub in each of `jobs`. */
function imageNames(file: unknown): string[] {
  const owners = [file, ...[...entriesAt(file), ...entriesAt(file, "jobs")].map(([, job]) => job)];
  return owners
    .flatMap((owner) => entriesAt(owner, "services"))
    .filter(([, service]) => !at(service, "build"))
    .flatMap(([key, service]) => {
      const image = textAt(service) ?? textAt(service, "image") ?? textAt(service, "name");
      // Where a variable stands for the image, the service's own name is the best hint.
      return image === undefined ? [] : [image.match(/^(?:[^\s/]+\/)*([\w.-]+)(?:[:@]|$)/)?.[1] ?? key];
    });
}
