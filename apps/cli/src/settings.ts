import { availableParallelism, homedir, totalmem } from "node:os";
import { resolve } from "node:path";
import { ENVIRONMENT_NAMES, Environment, modelOfEnvironment, type ServiceSettings } from "@nightjar/protocol";
import envPaths from "env-paths";
import manifest from "../package.json" with { type: "json" };

export const VERSION: string = manifest.version;
export const USER_FOLDERS = envPaths("nightjar", { suffix: "" });

/** Tasks mostly wait for the model, and few use all the memory that they may. */
const TASKS_PER_CORE = 2;
const MB_PER_TASK = 2048;
const LOOPBACK = /^(localhost|127(\.\d+){3}|::1)$/i;

/** Where the database's address or the secret key is null, the data folder supplies it. */
export interface Settings extends Omit<ServiceSettings, "databaseUrl" | "secretKey"> {
  databaseUrl: string | null;
  secretKey: string | null;
  /** How long a worker that is told to stop lets calls and replies in progress end. */
  drainSeconds: number;
  logLevel: Environment["NIGHTJAR_LOG_LEVEL"];
}

export function unknownVariables(env: NodeJS.ProcessEnv): string[] {
  return Object.keys(env).filter((name) => name.startsWith("NIGHTJAR_") && !ENVIRONMENT_NAMES.includes(name));
}

function parseVariables(env: NodeJS.ProcessEnv): Environment {
  // Files of variables bring stray spaces and CRs, and Compose passes an unset one as empty.
  const given = ENVIRONMENT_NAMES.map((name) => [name, env[name]?.trim() || undefined]);
  const { data, error } = Environment.safeParse(Object.fromEntries(given));
  if (error)
    throw new Error(error.issues.map(({ path, message }) => `${path.join()} ${message}.`).join("\n"));
  return data;
}

/** Only a shell expands `~`, and a file of variables passes through none. */
function absolutePath(path: string): string {
  return resolve(path.replace(/^~(?=\/|$)/, homedir));
}

/** Both of the machine's figures keep to the limits of the process's cgroup. */
function capacityOf(given: Environment): Pick<Settings, "workerCpus" | "workerMemoryMb" | "concurrency"> {
  const machineMb = Math.floor(Math.min(totalmem(), process.constrainedMemory() || Infinity) / 1024 ** 2);
  const workerCpus = given.NIGHTJAR_WORKER_CPUS ?? availableParallelism();
  const workerMemoryMb = given.NIGHTJAR_WORKER_MEMORY_MB ?? machineMb;
  const slots = Math.floor(Math.min(TASKS_PER_CORE * workerCpus, workerMemoryMb / MB_PER_TASK));
  return { workerCpus, workerMemoryMb, concurrency: given.NIGHTJAR_CONCURRENCY ?? Math.max(1, slots) };
}

function upstreamOf(given: Environment): Settings["upstreamProxy"] {
  const except = given.NIGHTJAR_UPSTREAM_NO_PROXY?.split(/[\s,]+/).filter(Boolean) ?? [];
  return given.NIGHTJAR_UPSTREAM_PROXY ? { url: given.NIGHTJAR_UPSTREAM_PROXY, except } : null;
}

function searchOf(given: Environment): Settings["search"] {
  const { NIGHTJAR_SEARCH: provider, NIGHTJAR_SEARCH_URL: url, NIGHTJAR_SEARCH_KEY: key } = given;
  return provider ? { provider, url: url ?? null, key: key ?? null } : null;
}

function oidcOf(given: Environment): Settings["oidc"] {
  const {
    NIGHTJAR_OIDC_ISSUER: issuer,
    NIGHTJAR_OIDC_CLIENT_ID: clientId,
    NIGHTJAR_OIDC_CLIENT_SECRET: clientSecret,
    NIGHTJAR_OIDC_NAME: name = "single sign-on",
    NIGHTJAR_OIDC_VERIFIED_DOMAINS: verifiedDomains = [],
  } = given;
  if (!(issuer && clientId && clientSecret)) return undefined;
  return { issuer: issuer.replace(/\/$/, ""), clientId, clientSecret, name, verifiedDomains };
}

export function readSettings(env: NodeJS.ProcessEnv, command: string): Settings {
  const given = parseVariables(env);
  const isPersonal = command === "up" && LOOPBACK.test(given.NIGHTJAR_HOST);
  // Here an empty value counts: it is how to allow no folder at all.
  const localRepos = env.NIGHTJAR_LOCAL_REPOS?.trim().split(":") ?? (isPersonal ? [homedir()] : []);
  return {
    version: VERSION,
    dataDir: absolutePath(given.NIGHTJAR_DATA_DIR ?? USER_FOLDERS.data),
    host: given.NIGHTJAR_HOST,
    port: given.NIGHTJAR_PORT,
    publicUrl: given.NIGHTJAR_PUBLIC_URL ?? null,
    secretKey: given.NIGHTJAR_SECRET_KEY ?? null,
    adminToken: given.NIGHTJAR_ADMIN_TOKEN ?? null,
    oidc: oidcOf(given),
    trustedProxies: given.NIGHTJAR_TRUSTED_PROXIES,
    databaseUrl: given.NIGHTJAR_DATABASE_URL ?? null,
    redisUrl: given.NIGHTJAR_REDIS_URL ?? null,
    sandbox: given.NIGHTJAR_SANDBOX,
    sandboxImage: given.NIGHTJAR_SANDBOX_IMAGE ?? null,
    dockerRuntime: given.NIGHTJAR_DOCKER_RUNTIME ?? null,
    microvmImage: given.NIGHTJAR_MICROVM_IMAGE ? absolutePath(given.NIGHTJAR_MICROVM_IMAGE) : null,
    microvmAccel: given.NIGHTJAR_MICROVM_ACCEL,
    upstreamProxy: upstreamOf(given),
    caFile: given.NIGHTJAR_CA_FILE ? absolutePath(given.NIGHTJAR_CA_FILE) : null,
    search: searchOf(given),
    workerName: given.NIGHTJAR_WORKER_NAME,
    ...capacityOf(given),
    model: modelOfEnvironment(given),
    localRepoFolders: localRepos.filter(Boolean).map(absolutePath),
    leaseSeconds: given.NIGHTJAR_LEASE_SECONDS,
    parkSeconds: given.NIGHTJAR_PARK_SECONDS,
    drainSeconds: given.NIGHTJAR_DRAIN_SECONDS,
    workspaceRetentionDays: given.NIGHTJAR_WORKSPACE_RETENTION_DAYS,
    taskRetentionDays: given.NIGHTJAR_TASK_RETENTION_DAYS ?? null,
    taskDiskMb: given.NIGHTJAR_TASK_DISK_MB,
    environmentDiskMb: given.NIGHTJAR_ENVIRONMENT_DISK_MB,
    sandboxMemoryMb: given.NIGHTJAR_SANDBOX_MEMORY_MB,
    sandboxCpus: given.NIGHTJAR_SANDBOX_CPUS,
    sandboxProcesses: given.NIGHTJAR_SANDBOX_PROCESSES,
    logLevel: given.NIGHTJAR_LOG_LEVEL,
  };
}
