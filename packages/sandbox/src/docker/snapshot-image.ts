import type Docker from "dockerode";
import type { Sandbox } from "../contract.ts";
import { uncleanStop } from "../snapshots.ts";
import type { Disk } from "./disks.ts";
import { ask, unlessStatus } from "./engine.ts";

/** On a container in which commands can change the system. */
export const SUDO_LABEL = "nightjar.sudo";
const COMMIT_TIMEOUT_MS = 30 * 60_000;
const BYTES_PER_MB = 1024 * 1024;
/** The file that stays keeps gVisor from holding /tmp in memory. */
const EMPTY_TMP = {
  argv: "/opt/nightjar/sudo find /tmp -mindepth 1 ! -path /tmp/.on-disk -delete".split(" "),
  cwd: "/",
  maxOutputBytes: 4096,
  timeoutMs: 300_000,
};

/** Gives the name `image` to the system of the disk's running sandbox. Resolves with what that adds, in MB. */
export async function keepSystem(
  docker: Docker,
  disk: Disk,
  sandbox: Sandbox,
  image: string,
): Promise<number> {
  const [container] = await disk.containers();
  const running = container && (await ask(container.inspect()).catch(unlessStatus(404)));
  if (!running?.State.Running) throw uncleanStop();
  const [repo = "", tag] = image.split(":");
  const base = docker.getImage(running.Image);
  if (running.Config.Labels[SUDO_LABEL] !== "true") {
    await ask(base.tag({ repo, tag }));
    return 0;
  }
  await sandbox.stopProcesses();
  const { exitCode, stderr } = await sandbox.exec(EMPTY_TMP);
  if (exitCode !== 0) throw new Error(`No snapshot was saved, because /tmp could not be emptied: ${stderr}`);
  // Containers inherit an image's labels.
  const Labels = Object.fromEntries([...Object.keys(disk.labels), SUDO_LABEL].map((name) => [name, ""]));
  // A paused guest would miss its pings. Nothing else is running that could write.
  const commit = { _query: { container: running.Id, repo, tag, pause: false }, _body: { Labels } };
  await ask(docker.getContainer(running.Id).commit(commit), COMMIT_TIMEOUT_MS);
  const [before, after] = await ask(Promise.all([base.inspect(), docker.getImage(image).inspect()]));
  return Math.ceil(Math.max(0, after.Size - before.Size) / BYTES_PER_MB);
}
