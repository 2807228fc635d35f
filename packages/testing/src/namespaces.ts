import { spawnSync } from "node:child_process";
import { relative } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { requires } from "./requirements.ts";

const INSIDE_VARIABLE = "TEST_IN_OWN_NAMESPACES";
const RUN_TIMEOUT_MS = 600_000;

/** When its first process ends, so do all others, and with them each namespace, link and mount that they made. */
const UNSHARE = ["--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"];
/** Bash stays, since the first process has to reap orphans. */
const SET_UP = 'mkdir -p /run/netns && mount -t tmpfs none /run/netns && ip link set lo up && "$@"; exit';

const ADMIN_PATH = `${process.env.PATH}:/usr/sbin:/sbin`;

/**
 * Runs the test file again in a network and mounts of its own, and defines its tests only there. They may then
 * take any port, make links and mount over any path, and the machine sees none of it.
 */
export function inOwnNamespaces(file: string, defineTests: () => void): void {
  if (process.env[INSIDE_VARIABLE]) defineTests();
  else runInside(file);
}

function runInside(file: string): void {
  const env = { PATH: ADMIN_PATH, NO_COLOR: "1", [INSIDE_VARIABLE]: "1" };
  const works =
    spawnSync("unshare", [...UNSHARE, "bash", "-c", SET_UP, "bash", "true"], { env }).status === 0;
  test.runIf(requires("root, unshare and ip", works))(
    "passes in namespaces of its own",
    async () => {
      const vitest = ["vitest", "run", relative(process.cwd(), file)];
      // Killed with this process, or it would outlive a killed test run.
      const command = ["--pdeathsig=KILL", "unshare", ...UNSHARE, "bash", "-c", SET_UP, "bash", ...vitest];
      const { all, exitCode } = await execa("setpriv", command, {
        env,
        all: true,
        preferLocal: true,
        reject: false,
      });
      expect(exitCode, all).toBe(0);
    },
    RUN_TIMEOUT_MS,
  );
}
