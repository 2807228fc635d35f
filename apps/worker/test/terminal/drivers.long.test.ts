import { spawnSync } from "node:child_process";
import type { Sandbox } from "@nightjar/sandbox";
import {
  canRunDockerEngine,
  canRunGvisor,
  type DockerEngine,
  startDockerEngine,
} from "@nightjar/testing/docker-engine";
import { canRunMicrovm, testMicrovmImage } from "@nightjar/testing/microvm-image";
import type { Variables } from "@nightjar/testing/stack";
import { afterAll, expect, test } from "vitest";
import { Pty } from "../../src/task/terminal/pty.ts";
import { startScene } from "../processes/scene.ts";
import { takeOver } from "./support.ts";

let starting: Promise<DockerEngine> | undefined;
afterAll(async () => (await starting)?.stop());

async function docker(runtime?: string): Promise<Variables> {
  starting ??= startDockerEngine();
  const { host, image } = await starting;
  return {
    DOCKER_HOST: host,
    NIGHTJAR_SANDBOX: "docker",
    NIGHTJAR_SANDBOX_IMAGE: image,
    NIGHTJAR_DOCKER_RUNTIME: runtime,
  };
}

async function microvm(): Promise<Variables> {
  return {
    NIGHTJAR_SANDBOX: "microvm",
    NIGHTJAR_MICROVM_IMAGE: await testMicrovmImage(),
    NIGHTJAR_MICROVM_ACCEL: "tcg",
  };
}

const DRIVERS: [name: string, canRun: boolean, env: () => Promise<Variables>][] = [
  ["bubblewrap", true, async () => ({})],
  ["Docker", canRunDockerEngine(), docker],
  ["gVisor", canRunGvisor(), () => docker("runsc")],
  ["the microVM", canRunMicrovm(), microvm],
];

for (const [name, canRun, env] of DRIVERS) {
  test.runIf(canRun)(`on ${name} it is a real terminal, in the task's own confinement`, async () => {
    await using scene = await startScene("Postgres", {
      files: { "notes.txt": "Notes\n", "private.txt": "Hidden\n" },
    });
    const { client, repo, witness } = scene;
    await client.updateRepo(repo.id, { settings: { permissions: { deny: ["Read(/private.txt)"] } } });
    await scene.start("worker", await env());
    const task = await scene.submit();
    await task.reaches("finished");
    const terminal = await takeOver(client, task.id);
    const { attached, run } = terminal;

    expect(await run("tty; echo $TERM")).toMatch(/^\/dev\/pts\/\d+\nxterm-256color$/);
    attached.resize({ columns: 200, rows: 50 });
    expect(await run("stty size")).toBe("50 200");
    expect(await run("cat private.txt")).not.toContain("Hidden");
    await run(witness.curl("unlisted"));
    expect(witness.count("unlisted")).toBe(0);

    // Ctrl-C and Ctrl-D end no command under Debian 12's gVisor.
    if (name === "gVisor") await run("touch pasted.txt");
    else {
      attached.write("yes\r");
      await terminal.shows("some was skipped");
      attached.write("\x03");
      await terminal.shows(/workspace [$#] $/);
      expect(await run("echo stopped")).toBe("stopped");

      const pasted = Array.from({ length: 1000 }, (_, line) => `Line ${line} of a long paste\r`).join("");
      attached.write("echo go$((1+1)); cat >pasted.txt\r");
      await terminal.shows("go2");
      attached.write(`${pasted}\x04`);
      expect(await run("wc -l <pasted.txt")).toBe("1000");
    }
    await terminal.handBack();
    expect(await task.all("terminal.closed")).toMatchObject([{ cause: "handedBack", paths: ["pasted.txt"] }]);
    expect((await task.all("network.denied")).length).toBeGreaterThan(0);
  });
}

// No setting of a repo's can hide one of the image's programs, so the launcher runs here, with none on its path.
test("the launcher names a program that is missing, and fails", async () => {
  const sandbox: Pick<Sandbox, "spawn"> = {
    async spawn({ argv, env }) {
      const { status, stderr } = spawnSync("/bin/bash", argv.slice(1), { env, encoding: "utf8" });
      return { exitCode: status, ending: "exited", stderr };
    },
  };
  const variables = { PATH: "/nowhere" };
  const pty = new Pty(sandbox as Sandbox, { terminalId: "t", variables, onOutput: () => {} });
  expect(await pty.ended).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("has no script.") });
  await pty.close();
});
