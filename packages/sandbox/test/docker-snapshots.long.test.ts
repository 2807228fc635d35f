import {
  canRunDockerEngine,
  canRunGvisor,
  type DockerEngine,
  startDockerEngine,
} from "@nightjar/testing/docker-engine";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { Volumes } from "../src/docker/volumes.ts";
import { ImageError, openDriver, SnapshotMissingError } from "../src/index.ts";
import { describeSnapshots, saveOwn } from "./contract/snapshots.ts";
import { driverOptions, outputOf, type Subject, sh, startOwn } from "./support.ts";

// Several tests make images.
vi.setConfig({ testTimeout: 400_000 });

const FILE_SYSTEM = "grep ' /workspace ' /proc/mounts | cut -d ' ' -f 3";

describe.runIf(canRunDockerEngine())("snapshots on Docker", () => {
  const subject = {} as Subject;
  let engine: DockerEngine;
  const leftovers = async (): Promise<string> =>
    (await engine.docker("volume", "ls", "-q")) + (await engine.docker("images", "-q", "nightjar-snapshot"));

  beforeAll(async () => {
    engine = await startDockerEngine();
    vi.stubEnv("DOCKER_HOST", engine.host);
    subject.options = driverOptions("/unused", { choice: "docker", image: engine.image });
    subject.driver = await openDriver(subject.options);
  });
  afterAll(() => engine?.stop());

  test("a disk is an overlay, and another installation sees nothing of the snapshot", async () => {
    const origin = await saveOwn(subject.driver, "mkdir folder");
    const rename = `node -e 'fs.renameSync("folder", "moved")' && ${FILE_SYSTEM}`;
    expect(await outputOf(await startOwn(subject.driver, { origin }), rename)).toBe("overlay");
    const other = await openDriver({ ...subject.options, installationId: "other" });
    expect([await other.listSnapshots(), await other.removeSnapshot(origin.snapshotId)]).toEqual([[], true]);
    await expect(startOwn(other, { origin })).rejects.toBeInstanceOf(SnapshotMissingError);
    expect(await subject.driver.listSnapshots()).toHaveLength(1);
  });

  test("a disk keeps its image for a new worker, and so does a snapshot of it", async () => {
    await engine.docker("create", "--name", "source", engine.image, "true");
    await engine.docker("commit", "--change", "ENV CHOSEN=yes", "source", "chosen");
    await engine.docker("rm", "source");
    const imageId = await subject.driver.prepareImage({ name: "chosen", login: null });
    await startOwn(subject.driver, { diskId: "kept", origin: { imageId } });
    const successor = await openDriver(subject.options);
    expect(await outputOf(await startOwn(successor, { diskId: "kept" }), "echo $CHOSEN")).toBe("yes");
    expect(await outputOf(await startOwn(successor), "echo $CHOSEN")).toBe("");
    const origin = await saveOwn(successor, "true", { origin: { imageId } });
    await engine.docker("rmi", imageId);
    expect(await outputOf(await startOwn(successor, { origin }), "echo $CHOSEN")).toBe("yes");
    await expect(startOwn(successor, { diskId: "kept" })).rejects.toBeInstanceOf(ImageError);
  });

  test("a disk that outlasts an upgrade gets the new guest, and keeps its system", async () => {
    const create = Volumes.prototype.create;
    const spy = vi.spyOn(Volumes.prototype, "create").mockImplementation(function (
      this: Volumes,
      name,
      labels,
      options,
    ) {
      return create.call(this, name, { ...labels, "nightjar.guest-version": "older" }, options);
    });
    const age = "sudo sh -c 'touch /etc/added; echo broken >/opt/nightjar/guest.cjs'";
    const origin = await saveOwn(subject.driver, age, { sudo: true }).finally(() => spy.mockRestore());
    expect(await outputOf(await startOwn(subject.driver, { origin }), "ls /etc/added")).toBe("/etc/added");
  });

  test("what a dead worker left of a save goes with its disk, and a pruned snapshot is forgotten", async () => {
    const { driver } = subject;
    const sandbox = await startOwn(driver, { diskId: "dying", sudo: true });
    const reached = Promise.withResolvers<void>();
    vi.spyOn(sandbox, "stop").mockImplementation(() => new Promise(() => reached.resolve()));
    void driver.saveSnapshot("dying", sandbox, "half");
    await reached.promise;
    expect([await driver.listSnapshots(), await leftovers()]).toEqual([
      [],
      expect.stringContaining("-files-"),
    ]);
    await driver.removeDisk("dying");
    expect([await driver.listSnapshots(), await leftovers()]).toEqual([[], ""]);

    const origin = await saveOwn(driver, "true");
    const tag = await engine.docker("images", "--format", "{{.Tag}}", "nightjar-snapshot");
    await engine.docker("rmi", `nightjar-snapshot:${tag}`);
    await expect(startOwn(driver, { origin })).rejects.toBeInstanceOf(SnapshotMissingError);
    expect([await driver.listSnapshots(), await leftovers()]).toEqual([[], ""]);
  });

  test.runIf(canRunGvisor())("gVisor saves one, and starts from it", async () => {
    const driver = await openDriver({ ...subject.options, dockerRuntime: "runsc" });
    const origin = await saveOwn(driver, "mkdir a; echo old | tee a/file ~/cache", { sudo: true });
    const first = await startOwn(driver, { origin });
    expect(await sh(first, "echo new >>a/file && mv a b && rm ~/cache && cat b/file")).toMatchObject({
      output: "old\nnew\n",
    });
    expect(await outputOf(await startOwn(driver, { origin }), "cat a/file ~/cache")).toBe("old\nold");
  });

  describe("on an engine that cannot mount overlays", () => {
    const copying = {} as Subject;
    beforeAll(async () => {
      const createOverlay = Volumes.prototype.createOverlay;
      const spy = vi.spyOn(Volumes.prototype, "createOverlay").mockImplementation(function (
        this: Volumes,
        name,
        labels,
        folders,
      ) {
        return createOverlay.call(this, name, labels, { ...folders, work: `${folders.work}-missing` });
      });
      Object.assign(copying, { options: subject.options, driver: await openDriver(subject.options) });
      return () => spy.mockRestore();
    });

    describeSnapshots(copying, { atOnce: 2 });
  });
});
