import { IS_FULL_RUN } from "@nightjar/testing/requirements";
import { describe, expect, onTestFinished, test } from "vitest";
import { openDriver, type Sandbox, type SandboxDriver, SnapshotMissingError } from "../../src/index.ts";
import { outputOf, type Subject, sh, startOwn } from "../support.ts";

const LAY_OUT = `
  mkdir -p src/deep docs keys shut && echo old | tee src/deep/file docs/page gone ~/cache /var/nightjar/state
  echo secret >keys/one; touch -d @1000000000 docs/page; ln -s /etc outside; touch /tmp/scratch shut/file
  git init -q && git add src; chmod 0 shut`;
const READ = "cat src/deep/file gone ~/cache /var/nightjar/state";
const AS_SAVED = "old\nold\nold\nold";

/** A snapshot for one test, of a sandbox in which `command` ran. */
export async function saveOwn(
  driver: SandboxDriver,
  command: string,
  spec: Parameters<typeof startOwn>[1] = {},
): Promise<{ snapshotId: string }> {
  const [diskId, snapshotId] = [crypto.randomUUID(), crypto.randomUUID()];
  onTestFinished(async () => void (await driver.removeSnapshot(snapshotId)));
  const sandbox = await startOwn(driver, { ...spec, diskId });
  expect(await sh(sandbox, command)).toMatchObject({ exitCode: 0 });
  await driver.saveSnapshot(diskId, sandbox, snapshotId);
  return { snapshotId };
}

export function describeSnapshots(
  subject: Subject,
  { atOnce = IS_FULL_RUN ? 10 : 2, withRaces = IS_FULL_RUN } = {},
): void {
  describe("snapshots", () => {
    test("disks start from one, keep their changes to themselves, and keep it from being removed", async () => {
      const { driver } = subject;
      const sudo = driver.hasImages;
      const origin = await saveOwn(
        driver,
        sudo ? `sudo touch /etc/added /tmp/roots && ${LAY_OUT}` : LAY_OUT,
        { sudo },
      );
      expect(await driver.listDisks()).toEqual([]);
      const diskIds = Array.from({ length: atOnce }, (_, index) => `copy-${index}`);
      const starts = diskIds.map((diskId) => startOwn(driver, { diskId, origin }));
      const [first, ...others] = (await Promise.all(starts)) as [Sandbox, ...Sandbox[]];
      const facts =
        "whoami; stat -c '%U %Y' docs/page; stat -c %a shut; readlink outside; ls /tmp; git ls-files";
      expect(await outputOf(first, facts)).toBe("agent\nagent 1000000000\n0\n/etc\nsrc/deep/file");
      const change = `echo new | tee src/deep/file ~/cache /var/nightjar/state >added && rm gone &&
        chmod 700 docs && git mv src moved && du -s ~ /var/nightjar moved`;
      expect(await sh(first, change)).toMatchObject({ exitCode: 0 });
      for (const other of others)
        expect(await outputOf(other, `${READ}; find -name added 2>&-`)).toBe(AS_SAVED);

      const confinement = {
        readOnly: ["/workspace/docs", "/workspace/moved/deep/file"],
        masked: ["/workspace/keys/one"],
      };
      const again = await startOwn(driver, { diskId: "copy-0", confinement });
      const attempts = "cat keys/one gone; echo x >docs/page; echo x >moved/deep/file";
      const seen = await outputOf(again, `(${attempts}) 2>/dev/null; cat docs/page moved/deep/file ~/cache`);
      expect(seen).toBe("old\nnew\nnew");

      if (sudo)
        expect(await outputOf(again, "ls /etc/added; sudo true")).toMatch(/^\/etc\/added\nsudo works only/);

      const [snapshot, ...rest] = await driver.listSnapshots();
      expect([snapshot?.id, snapshot?.diskIds.sort(), rest]).toEqual([origin.snapshotId, diskIds, []]);
      expect(snapshot?.sizeMb).toBeGreaterThan(0);
      expect((await driver.listDisks()).sort()).toEqual(diskIds);
      expect(await driver.removeSnapshot(origin.snapshotId)).toBe(false);
      await Promise.all(diskIds.map((diskId) => driver.removeDisk(diskId)));
      expect(await driver.removeSnapshot(origin.snapshotId)).toBe(true);
      expect(await driver.removeSnapshot(origin.snapshotId)).toBe(true);
      await expect(startOwn(driver, { origin })).rejects.toBeInstanceOf(SnapshotMissingError);
      expect([await driver.listSnapshots(), await driver.listDisks()]).toEqual([[], []]);
    });

    test("a sandbox that was lost gives none, and its disk goes", async () => {
      const { driver } = subject;
      const sandbox = await startOwn(driver, { diskId: "lost" });
      await sh(sandbox, "kill -KILL $PPID").catch(() => {});
      await sandbox.closed;
      await expect(driver.saveSnapshot("lost", sandbox, "none")).rejects.toThrow("did not stop cleanly");
      expect([await driver.listSnapshots(), await driver.listDisks()]).toEqual([[], []]);
    });

    test("an id cannot name anything else, and the worker's image keeps its id", async () => {
      const { driver } = subject;
      for (const snapshotId of ["", "..", "a/b"]) {
        await expect(driver.removeSnapshot(snapshotId)).rejects.toThrow("is not a snapshot id");
        await expect(startOwn(driver, { origin: { snapshotId } })).rejects.toThrow("is not a snapshot id");
      }
      expect(await driver.prepareImage(null)).toBe(await driver.prepareImage(null));
    });

    describe.runIf(withRaces)("at length", () => testRaces(subject));
  });
}

function testRaces(subject: Subject): void {
  test("of two workers that save under one id, one wins whole", async () => {
    const drivers = [subject.driver, await openDriver(subject.options)];
    onTestFinished(async () => void (await subject.driver.removeSnapshot("both")));
    await Promise.all(
      drivers.map(async (driver, index) => {
        const sandbox = await startOwn(driver, { diskId: `rival-${index}` });
        await sh(sandbox, `echo ${index} | tee who ~/who`);
        await driver.saveSnapshot(`rival-${index}`, sandbox, "both");
      }),
    );
    expect(await subject.driver.listSnapshots()).toMatchObject([{ id: "both" }]);
    const sandbox = await startOwn(subject.driver, { origin: { snapshotId: "both" } });
    expect(await outputOf(sandbox, "cat who ~/who")).toMatch(/^(\d)\n\1$/);
  });

  test("a snapshot of a disk from a snapshot stands alone, and no removal takes it from under a start", async () => {
    const { driver } = subject;
    const parent = await saveOwn(driver, LAY_OUT);
    const origin = await saveOwn(driver, "rm docs/page", { origin: parent });
    expect(await driver.removeSnapshot(parent.snapshotId)).toBe(true);
    const sandbox = await startOwn(driver, { diskId: "child", origin });
    expect(await outputOf(sandbox, `${READ}; ls docs`)).toBe(AS_SAVED);
    await driver.removeDisk("child");

    const [started, isRemoved] = await Promise.all([
      startOwn(driver, { origin }).catch((error: Error) => error),
      driver.removeSnapshot(origin.snapshotId),
    ]);
    if (started instanceof Error) expect(started).toBeInstanceOf(SnapshotMissingError);
    else expect([isRemoved, await outputOf(started, READ)]).toEqual([false, AS_SAVED]);
  });
}
