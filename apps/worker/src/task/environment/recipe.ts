import { hash } from "node:crypto";
import { posix } from "node:path";
import { type DevContainer, type RepoFiles, readDevContainer } from "@nightjar/environment";
import { type Variables, WORKSPACE_DIR } from "@nightjar/protocol";
import type { ImageSource } from "@nightjar/sandbox";
import type { Mirror } from "@nightjar/workspace";
import type { RunContext } from "../context.ts";
import { policyOf } from "../task-policy.ts";

const CONFIGURATION_BYTES = 1024 * 1024;

/** What a task's sandbox is to be made of, on this worker. */
export interface Recipe {
  /** The base's. */
  files: RepoFiles;
  image: ImageSource | null;
  sudo: boolean;
  /** The dev container's create commands, then the repo's own. */
  setup: string[];
  variables: Variables;
  /** What was asked for and cannot be had. */
  warnings: string[];
}

interface Commit {
  mirror: Mirror;
  id: string | null;
  mayRead(path: string): boolean;
}

async function filesOf({ mirror, id, mayRead }: Commit): Promise<RepoFiles> {
  const ids = id ? await mirror.listFiles(id) : new Map<string, string>();
  return {
    ids,
    async read(path: string): Promise<Buffer | null> {
      const file = id && ids.has(path) ? await mirror.readFile(id, path, CONFIGURATION_BYTES, mayRead) : null;
      return file && !file.truncated ? file.bytes : null;
    },
  };
}

function toBuild(
  { context, dockerfile, args, target }: NonNullable<DevContainer["build"]>,
  { mirror, id, mayRead }: Commit,
  { ids }: RepoFiles,
): ImageSource {
  const inputs = [...ids].filter(
    ([path]) => (context === "" || path.startsWith(`${context}/`)) && mayRead(path),
  );
  return {
    fingerprint: hash("sha256", JSON.stringify([context, dockerfile, args, target, inputs])),
    context: () => mirror.archive(id ?? "", context, mayRead),
    dockerfile: posix.relative(`/${context}`, `/${dockerfile}`),
    args,
    target,
  };
}

async function chooseImage(
  { repo, store, lease }: RunContext,
  devContainer: DevContainer | null,
  from: { commit: Commit; files: RepoFiles },
): Promise<{ image: ImageSource | null; warning?: string }> {
  // The login is for the admin's image only: a file of the repo could name any registry.
  if (repo.image)
    return {
      image: { name: repo.image, login: await lease.withRetries(() => store.repos.imageLogin(repo.id)) },
    };
  if (!devContainer?.build)
    return {
      image: devContainer?.image
        ? { name: devContainer.image, login: null, isUntrusted: !repo.trusted }
        : null,
    };
  const { path, build } = devContainer;
  const without = (cause: string): { image: null; warning: string } => ({
    image: null,
    warning: `The image that ${path} builds is not used. ${cause}`,
  });
  if (!repo.trusted)
    return without(
      "A build runs the repo's code outside the sandbox, so an admin has to mark the repo trusted.",
    );
  if (build.context !== "" && !build.dockerfile.startsWith(`${build.context}/`))
    return without("Its Dockerfile has to lie inside its context.");
  return { image: toBuild(build, from.commit, from.files) };
}

/** The dev container is read from the default branch, as the settings are. */
export async function readRecipe(run: RunContext, mirror: Mirror): Promise<Recipe> {
  const { repo, journal, disks } = run;
  const { baseCommit = null, settingsCommit = null } = journal.work.base ?? {};
  const policy = await policyOf(run);
  const mayRead = (path: string): boolean => policy.denying("read", `${WORKSPACE_DIR}/${path}`) === null;
  const commit = { mirror, id: settingsCommit, mayRead };
  const settingsFiles = await filesOf(commit);
  const files = baseCommit === settingsCommit ? settingsFiles : await filesOf({ ...commit, id: baseCommit });

  const reading = repo.devcontainer ? await readDevContainer(settingsFiles) : null;
  const devContainer = reading?.ok ? reading.devContainer : null;
  const { image, warning } = await chooseImage(run, devContainer, { commit, files: settingsFiles });
  const { hasImages, name: driver } = disks.driver;
  const warnings = [
    reading?.ok === false && `${reading.message} The dev container is not used.`,
    devContainer?.ignored.length &&
      `Of ${devContainer.path}, not all is used. ${devContainer.ignored.join(" ")}`,
    hasImages && warning,
    !hasImages &&
      (image || warning) &&
      `The repo's image is not used: that needs Docker, and this worker runs ${driver}.`,
    !hasImages && repo.sudo && `Setup has no sudo: that needs Docker, and this worker runs ${driver}.`,
  ];
  return {
    files,
    image: hasImages ? image : null,
    sudo: hasImages && repo.sudo,
    setup: [devContainer?.setup, repo.setup]
      .map((script) => script?.replaceAll("\r\n", "\n").trim() ?? "")
      .filter(Boolean),
    variables: Object.assign(
      {},
      devContainer?.variables,
      ...repo.services.map(({ variables }) => variables),
      repo.variables,
    ),
    warnings: warnings.filter((message) => typeof message === "string"),
  };
}
