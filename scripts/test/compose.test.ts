import { accessSync, constants, globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ENVIRONMENT_NAMES } from "@nightjar/protocol";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { ROOT } from "../root.js";

interface Service {
  build?: { context: string; dockerfile?: string; args: Record<string, string> };
  environment?: Record<string, string>;
  healthcheck?: object;
  ports?: string[];
  restart?: string;
  user?: string;
  volumes?: string[];
  [field: string]: unknown;
}

const read = (path: string) => readFileSync(join(ROOT, path), "utf8");
const compose = read("docker-compose.yml");
const services = Object.entries<Service>(parse(compose, { merge: true }).services);
const namesOf = (matches: (service: Service) => unknown) =>
  services.filter(([, service]) => matches(service)).map(([name]) => name);
const mounts = (part: string) => (service: Service) =>
  service.volumes?.some((volume) => volume.includes(part));
const scripts = globSync("docker/service/*.sh", { cwd: ROOT }).map(read).join("\n");

test("only workers reach the engine or start as root, and only the API has a port, on loopback", () => {
  expect(namesOf(mounts("docker.sock"))).toEqual(["worker"]);
  expect(namesOf(({ user }) => user === "root")).toEqual(["worker"]);
  expect(namesOf(({ cap_drop, privileged }) => privileged || `${cap_drop}` !== "ALL")).toEqual([]);
  expect(namesOf(({ ports }) => ports)).toEqual(["api"]);
  expect(services.flatMap(([, { ports = [] }]) => ports)).toEqual([
    expect.stringMatching(/^\$\{NIGHTJAR_HOST:-127\.0\.0\.1\}:/),
  ]);
});

test("no secret is written down, and Postgres and Redis do not see the key", () => {
  const variables = services.flatMap(([, { environment = {} }]) => Object.keys(environment));
  expect(variables.filter((name) => /(PASSWORD|KEY|TOKEN|DATABASE_URL|REDIS_URL)$/.test(name))).toEqual([]);
  expect(namesOf(mounts("secret-key"))).toEqual(["setup", "api", "worker"]);
});

test("all that keeps running has a health check, and nothing stands in the way of scaling", () => {
  expect(namesOf(({ restart, healthcheck }) => restart && healthcheck)).toEqual([
    "postgres",
    "redis",
    "api",
    "worker",
  ]);
  expect(namesOf(({ container_name }) => container_name)).toEqual([]);
});

test("our own images are never pulled, and their bases are arguments with the Dockerfile's defaults", () => {
  expect(
    namesOf(({ image, pull_policy }) => pull_policy !== "never" && !/^\$\{\w+_IMAGE:-/.test(`${image}`)),
  ).toEqual([]);
  const builds = services.flatMap(([, { build }]) => build ?? []);
  expect(builds).toHaveLength(2);
  for (const { context, dockerfile = "Dockerfile", args } of builds) {
    const defaults = [...read(join(context, dockerfile)).matchAll(/^ARG (\w+)=(.+)$/gm)];
    expect(args).toEqual(
      Object.fromEntries(defaults.map(([, name, image]) => [name, `\${${name}:-${image}}`])),
    );
  }
});

test("the settings, scripts and modules that are named exist", () => {
  const text = [compose, scripts, read("docker/service/Dockerfile")].join("\n");
  expect(ENVIRONMENT_NAMES).toEqual(expect.arrayContaining(text.match(/NIGHTJAR_\w+/g) ?? ["none"]));
  for (const [, path = ""] of text.matchAll(/\/opt\/nightjar\/([\w/.-]+)/g)) {
    const isRun = path.endsWith(".sh") && path !== "service/settings.sh";
    const source = path.replace(/^service\//, "docker/service/").replace(/\.js$/, ".ts");
    expect(() => accessSync(join(ROOT, source), isRun ? constants.X_OK : constants.R_OK)).not.toThrow();
  }
});
