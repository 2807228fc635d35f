import { canRunGvisor, type DockerEngine } from "@nightjar/testing/docker-engine";
import { IS_FULL_RUN } from "@nightjar/testing/requirements";
import { beforeAll, describe, expect, test } from "vitest";
import { openDriver } from "../../src/index.ts";
import { testDetachedProcesses } from "../contract/shell.ts";
import { outputOf, type Subject, shareSandbox, startOwn } from "../support.ts";

/** The parts of the contract for which gVisor needs other means than Linux. The containment suite tests its limits. */
export function describeGvisor(docker: Subject, engine: () => DockerEngine): void {
  test.each(["docker", "auto"] as const)(
    "%s has no fallback for a runtime that is not there",
    async (choice) => {
      const opening = openDriver({ ...docker.options, choice, dockerRuntime: "missing" });
      await expect(opening).rejects.toThrow(/no runtime "missing", only .*\brunc\b/);
    },
  );

  describe.runIf(IS_FULL_RUN && canRunGvisor())("on gVisor", () => {
    const subject = {} as Subject;
    beforeAll(async () => {
      subject.options = { ...docker.options, installationId: "gvisor", dockerRuntime: "runsc" };
      subject.driver = await openDriver(subject.options);
    });
    const shared = shareSandbox(subject);

    test("commands meet its kernel, with no route out, and /tmp is not in memory", async () => {
      expect(
        await engine().docker("inspect", "-f", "{{.HostConfig.Runtime}}", await engine().docker("ps", "-q")),
      ).toBe("runsc");
      const facts =
        "ls /proc/sentry-meminfo; whoami; grep -c eth /proc/net/dev; grep -c ' /tmp ' /proc/mounts";
      expect(await outputOf(shared.sandbox, facts)).toBe("/proc/sentry-meminfo\nagent\n0\n0");
    });

    test("the driver says that it cannot confine, and does not pretend to", async () => {
      expect([docker.driver.confines, subject.driver.confines]).toEqual([true, false]);
      expect(subject.driver.caveats).toContainEqual(expect.stringContaining("cannot mask paths"));
      const confinement = { readOnly: ["/workspace"], masked: [] };
      await expect(startOwn(subject.driver, { confinement })).rejects.toThrow("cannot confine");
    });

    test("sudo says that it does not work there", async () => {
      expect(await outputOf(shared.sandbox, "sudo true")).toMatch(/^sudo does not work on gVisor/);
    });

    testDetachedProcesses(shared);
  });
}
