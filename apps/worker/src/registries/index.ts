import { hostEntry } from "@nightjar/policy";
import { HOME_DIR, type Registry } from "@nightjar/protocol";
import {
  type Destination,
  EgressRefusedError,
  formatDestination,
  newCheckDiskId,
  type RouteOptions,
  resolvesToPrivate,
  type Sandbox,
  type SandboxDriver,
  SandboxFileError,
} from "@nightjar/sandbox";
import type { Logger } from "pino";
import { destinationOf } from "../outbound.ts";
import { cargo } from "./cargo.ts";
import { go } from "./go.ts";
import { type Machine, machineOf } from "./machine.ts";
import { maven } from "./maven.ts";
import { npm } from "./npm.ts";
import { pip } from "./pip.ts";
import type { PackageTool, ToolSettings } from "./tool.ts";

const TOOLS = [npm, pip, go, cargo, maven];
const MAX_REGISTRIES = 50;
const SURVEY_LIMITS = { memoryMb: 512, cpus: 1, processes: 128 };

/** Only the tools that name a registry. */
interface Survey {
  env: Machine["env"];
  tools: Map<PackageTool, ToolSettings>;
}

interface Options {
  driver: SandboxDriver;
  machine: Machine;
  route: RouteOptions;
  logger: Logger;
}

export interface Registries {
  /** Empty until the search has settled. */
  readonly found: Registry[];
  /** Never rejects. */
  settled: Promise<void>;
  /** Its sandboxes get the worker's registries as their tools' settings, where the image names none. */
  driver: SandboxDriver;
}

const NOTHING: Survey = { env: { HOME: HOME_DIR }, tools: new Map() };

/** Searches in the background, so that the worker starts meanwhile. */
export function findRegistries({ driver, machine, route, logger }: Options): Registries {
  const surveys = Promise.all([
    survey(machine, logger),
    surveyImage(driver, logger).catch((err: unknown) => {
      logger.warn({ err }, "could not read the registries of the sandbox image");
      return NOTHING;
    }),
  ]);
  let found: Registry[] = [];
  return {
    get found(): Registry[] {
      return found;
    },
    settled: surveys.then(async (both) => {
      found = await describe(both, route);
    }),
    driver: {
      ...driver,
      async start(spec): Promise<Sandbox> {
        const [worker, image] = await surveys;
        const sandbox = await driver.start(spec);
        const lacking = [...worker.tools].filter(([tool]) => !image.tools.has(tool));
        await Promise.all(lacking.map(([tool, { text }]) => offer(sandbox, tool.userFile(image.env), text)));
        return sandbox;
      },
    },
  };
}

async function survey(machine: Machine, logger: Logger): Promise<Survey> {
  const tools: Survey["tools"] = new Map();
  for (const tool of TOOLS) {
    // The error is left out, since a parser quotes the lines around a fault, and those may hold a token.
    const settings = await tool
      .read(machine)
      .catch(() => logger.warn(`could not parse the settings of ${tool.name}`));
    if (settings?.urls.length) tools.set(tool, settings);
  }
  return { env: machine.env, tools };
}

async function surveyImage(driver: SandboxDriver, logger: Logger): Promise<Survey> {
  // It has no image, and shows the worker's own machine.
  if (driver.name === "bubblewrap") return NOTHING;
  const diskId = newCheckDiskId();
  const egress = { connect: () => Promise.reject(new EgressRefusedError("This sandbox has no network.")) };
  await using cleanUp = new AsyncDisposableStack();
  cleanUp.defer(() => driver.removeDisk(diskId));
  const sandbox = await driver.start({ diskId, limits: SURVEY_LIMITS, egress });
  cleanUp.defer(() => sandbox.stop());
  return await survey(await machineOf(sandbox), logger);
}

/** A file that the task has written for itself stays, and a full disk must not keep the sandbox from starting. */
async function offer(sandbox: Sandbox, path: string, text: string): Promise<void> {
  try {
    if ((await sandbox.stat(path)).type === "missing") await sandbox.writeFile(path, Buffer.from(text));
  } catch (error) {
    if (!(error instanceof SandboxFileError)) throw error;
  }
}

function describe(surveys: Survey[], route: RouteOptions): Promise<Registry[]> {
  const hosts = new Map<string, Destination & { tools: Set<string> }>();
  for (const [{ name }, { urls }] of surveys.flatMap(({ tools }) => [...tools])) {
    for (const url of urls) {
      const parsed = URL.parse(url.replace(/^sparse\+/, ""));
      const destination = parsed && destinationOf(parsed);
      if (!destination) continue;
      const key = formatDestination(destination);
      hosts.set(key, { ...destination, tools: new Set(hosts.get(key)?.tools).add(name) });
    }
  }
  return Promise.all(
    [...hosts.values()].slice(0, MAX_REGISTRIES).map(async ({ tools, ...destination }) => {
      const host = { ...destination, private: await resolvesToPrivate(destination, route) };
      return { ...host, tools: [...tools], entry: hostEntry(host) };
    }),
  );
}
