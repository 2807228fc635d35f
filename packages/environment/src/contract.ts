import type { Variables } from "@nightjar/protocol";

/** One commit's files. */
export interface RepoFiles {
  /** Every file's path, with its git object id. A submodule's id is the commit that it pins. */
  ids: ReadonlyMap<string, string>;
  /** Null for a file that is missing, too large to be configuration, or not to be read. */
  read(path: string): Promise<Buffer | null>;
}

export interface DevContainer {
  path: string;
  image: string | null;
  /** Paths are from the repo's top, and never lead out of it. `context` is "" for the top itself. */
  build: { dockerfile: string; context: string; args: Record<string, string>; target: string | null } | null;
  variables: Variables;
  /** The create commands as one bash script. */
  setup: string | null;
  /** What the file asks for and does not get, a sentence each. */
  ignored: string[];
}

export type DevContainerReading =
  { ok: true; devContainer: DevContainer | null } | { ok: false; message: string };

/** Runs a bash script in the workspace of the sandbox that setup will run in. */
export type RunScript = (script: string) => Promise<{ exitCode: number | null; output: string }>;

export interface ToolchainPlan {
  /** A bash script that installs the pinned versions which the sandbox lacks. It runs before the repo's setup. */
  install: string | null;
  /** Folders that go in front of PATH, for setup and all later commands. */
  path: string[];
  variables: Variables;
  /** Pins that nothing here can honour, a sentence each with the file and both versions. */
  mismatches: string[];
}
