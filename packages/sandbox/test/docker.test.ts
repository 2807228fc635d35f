import { canRunDockerEngine, type DockerEngine, startDockerEngine } from "@nightjar/testing/docker-engine";
import { BASE_PACKAGES } from "@nightjar/testing/docker-engine-image";
import Docker from "dockerode";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { ensureDefaultImage } from "../src/docker/images.ts";
import { openDriver } from "../src/index.ts";
import { describeContract } from "./contract/index.ts";
import { driverOptions, outputOf, type Subject, startOwn } from "./support.ts";

describe.runIf(canRunDockerEngine())("Docker", () => {
  const subject = {} as Subject;
  let engine: DockerEngine;

  beforeAll(async () => {
    engine = await startDockerEngine();
    vi.stubEnv("DOCKER_HOST", engine.host);
    subject.options = driverOptions("/unused", { choice: "docker", image: engine.image });
    subject.driver = await openDriver(subject.options);
  });
  afterAll(() => engine?.stop());

  describeContract(subject);

  test("a container has no network, no bind mount and no log, and goes when it is stopped", async () => {
    const sandbox = await startOwn(subject.driver, { limits: { memoryMb: 512, cpus: 0.5, processes: 99 } });
    const [container] = JSON.parse(await engine.docker("inspect", await engine.docker("ps", "--quiet")));
    expect(container.HostConfig).toMatchObject({
      NetworkMode: "none",
      LogConfig: { Type: "none" },
      NanoCpus: 5e8,
    });
    expect(container.Mounts.map(({ Type }: { Type: string }) => Type)).toEqual([
      "volume",
      "volume",
      "volume",
    ]);
    expect(await outputOf(sandbox, "readlink /proc/1/fd/{0,1}; echo unseen")).toBe("unseen");
    await sandbox.stop();
    expect(await engine.docker("ps", "--all", "--quiet")).toBe("");
  });

  test("two installations share an engine without meeting, and auto takes it", async () => {
    const other = await openDriver({ ...subject.options, choice: "auto", installationId: "other" });
    const sandbox = await startOwn(subject.driver, {
      diskId: "same",
      limits: { memoryMb: 512, cpus: 999, processes: 99 },
    });
    expect([other.name, await other.listDisks()]).toEqual(["docker", []]);
    await other.removeDisk("same");
    expect(await outputOf(sandbox, "echo alive")).toBe("alive");
    expect(await subject.driver.listDisks()).toEqual(["same"]);
  });

  test("the default image is built once, with progress, and runs a sandbox", async () => {
    const messages: string[] = [];
    // This engine has no network, so the packages are those that the base has.
    const buildargs = { BASE_IMAGE: engine.image, PACKAGES: BASE_PACKAGES.join(" ") };
    const build = (): Promise<string> =>
      ensureDefaultImage(new Docker(), (text) => messages.push(text), buildargs);
    const image = await build();
    expect(messages.splice(0)).toContainEqual(expect.stringMatching(/^Step \d+\/\d+ : RUN/));
    expect([await build(), messages]).toEqual([image, []]);
    const sandbox = await startOwn(await openDriver({ ...subject.options, image }));
    expect(await outputOf(sandbox, "npm prefix --global")).toBe("/home/agent/.local");
  });

  test("an image that lacks a program is refused by name", async () => {
    await engine.docker("run", "--name", "edit", "--network", "none", engine.image, "rm", "/usr/bin/rg");
    await engine.docker("commit", "edit", "no-ripgrep");
    await engine.docker("rm", "edit");
    await expect(openDriver({ ...subject.options, image: "no-ripgrep" })).rejects.toThrow(
      /The image lacks rg\. NIGHTJAR_SANDBOX_IMAGE must/,
    );
  });
});
