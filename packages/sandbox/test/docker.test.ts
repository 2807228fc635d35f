import { canRunDockerEngine, type DockerEngine, startDockerEngine } from "@nightjar/testing/docker-engine";
import { IS_FULL_RUN } from "@nightjar/testing/requirements";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { openDriver } from "../src/index.ts";
import { testConfinedLinks } from "./confined-links.ts";
import { describeContract } from "./contract/index.ts";
import { describeGvisor } from "./docker/gvisor.ts";
import { describeImages } from "./docker/images.ts";
import { describePulls } from "./docker/pulls.ts";
import { describeSudo } from "./docker/sudo.ts";
import { describeToolchains } from "./docker/toolchains.ts";
import { describeWholeTask } from "./docker/whole-task.ts";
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

  describeContract(subject, { underLoad: IS_FULL_RUN });
  testConfinedLinks(subject);

  test("a confined container keeps the engine's own masks, and no way round its own", async () => {
    const guarded = "grep -E ' /(proc|sys)/' /proc/mounts | cut -d ' ' -f 2 | sort";
    const plain = await startOwn(subject.driver, { diskId: "masks" });
    const expected = await outputOf(plain, `mkdir a; echo secret >a/key; ${guarded}`);
    expect(expected).toContain("/proc/sys");
    const confinement = { readOnly: [], masked: ["/workspace/a/key"] };
    const confined = await startOwn(subject.driver, { diskId: "masks", confinement });
    expect(await outputOf(confined, guarded)).toBe(expected);
    expect(await outputOf(confined, "find /opt /workspace -name key")).toBe("/workspace/a/key");
  });

  test("a container has no network, no bind mount and no log, and goes when it is stopped", async () => {
    const sandbox = await startOwn(subject.driver, { limits: { memoryMb: 512, cpus: 0.5, processes: 99 } });
    const [container] = JSON.parse(await engine.docker("inspect", await engine.docker("ps", "--quiet")));
    expect(container.HostConfig).toMatchObject({
      NetworkMode: "none",
      LogConfig: { Type: "none" },
      NanoCpus: 5e8,
      Memory: 512 * 1024 * 1024,
      PidsLimit: 99,
    });
    expect(container.Mounts.map(({ Type }: { Type: string }) => Type)).toEqual([
      "volume",
      "volume",
      "volume",
    ]);
    expect(await outputOf(sandbox, "readlink /proc/1/fd/{0,1}; echo unseen")).toBe("unseen");
    expect(await outputOf(sandbox, "grep Seccomp: /proc/self/status")).toMatch(/2$/);
    expect(await engine.docker("network", "ls", "--quiet", "--filter", "type=custom")).toBe("");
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

  describePulls(() => engine);
  describeSudo(subject, () => engine);
  describeGvisor(subject, () => engine);
  if (IS_FULL_RUN) {
    describeImages(subject, () => engine);
    describeToolchains(subject, () => engine);
    describeWholeTask(() => engine);
  }
});
