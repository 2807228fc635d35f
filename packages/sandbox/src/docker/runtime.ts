import { text } from "node:stream/consumers";
import { HOME_DIR } from "@nightjar/protocol";
import type Docker from "dockerode";
import { messageOf } from "../deadline.ts";
import { launchContainer } from "./container.ts";
import { ask, type EngineInfo } from "./engine.ts";
import { GVISOR_MARGIN } from "./resources.ts";

const MASKED_FILE = "/opt/nightjar/guest.cjs";
/** Prints the name of each check that passes. */
const PROBE = `
  test -e /proc/sentry-meminfo && echo gvisor
  /opt/nightjar/bin/init -pc : && echo executeOnly
  test ! -s ${MASKED_FILE} && ! touch ${HOME_DIR}/probe && echo confines
  stat / >/dev/null && echo stat
  echo done`;

/** What a container on a runtime was seen to do. An admin can give a runtime any name, so that tells nothing. */
export interface Runtime {
  name: string;
  isGvisor: boolean;
  /** It runs a program that cannot be read, which keeps commands from the guest's link. */
  isExecuteOnly: boolean;
  confines: boolean;
}

export function chooseRuntime({ Runtimes, DefaultRuntime }: EngineInfo, wanted: string | null): string {
  if (wanted === null) return DefaultRuntime;
  if (Object.hasOwn(Runtimes, wanted)) return wanted;
  throw new Error(
    `The engine has no runtime ${JSON.stringify(wanted)}, only ${Object.keys(Runtimes).sort().join(", ")}. ` +
      'Add it under "runtimes" in the engine\'s daemon.json, or change NIGHTJAR_DOCKER_RUNTIME.',
  );
}

export async function probeRuntime(docker: Docker, name: string, image: string): Promise<Runtime> {
  const passed = await runProbe(docker, name, image).catch((error: unknown) => {
    throw new Error(`The runtime ${name} did not run a container: ${messageOf(error)}`);
  });
  const isGvisor = passed.includes("gvisor");
  // Checkpoints would miss files.
  if (isGvisor && !passed.includes("stat")) {
    throw new Error(
      `On the runtime ${name}, the image's ls and stat fail, as they do on Debian 12's gVisor of 2022. ` +
        "Install a newer gVisor.",
    );
  }
  return {
    name,
    isGvisor,
    isExecuteOnly: passed.includes("executeOnly"),
    confines: passed.includes("confines"),
  };
}

async function runProbe(docker: Docker, name: string, image: string): Promise<string[]> {
  const hostConfig = { Runtime: name, MaskedPaths: [MASKED_FILE], ReadonlyPaths: [HOME_DIR] };
  const command = ["/opt/nightjar/readable/init", "-pc", PROBE];
  const probe = await launchContainer(docker, { image, command, hostConfig, labels: {}, mounts: [] });
  const passed = (await ask(text(probe.transport.input)).finally(probe.end)).split("\n");
  if (!passed.includes("done")) throw new Error(probe.diagnostics.toString() || "It printed nothing.");
  return passed;
}

export function runtimeCaveats({ name, isGvisor, isExecuteOnly, confines }: Runtime): string[] {
  return [
    isGvisor
      ? `On gVisor the guest kills a command that passes the memory limit. One that gets ${GVISOR_MARGIN.memoryMb} MB past it first ends the whole sandbox.`
      : [],
    isExecuteOnly ? [] : `On the runtime ${name}, commands can trace the guest and answer in its place.`,
    confines
      ? []
      : `The runtime ${name} cannot mask paths or make them read-only, so rules do not bind scripts.`,
  ].flat();
}
