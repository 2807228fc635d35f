import {
  canRunDockerEngine,
  canRunGvisor,
  type DockerEngine,
  startDockerEngine,
} from "@nightjar/testing/docker-engine";
import { afterAll, describe } from "vitest";
import { describeContainment } from "./suite.ts";

let starting: Promise<DockerEngine> | undefined;
afterAll(async () => (await starting)?.stop());

function describeRuntime(runtime: string | undefined): void {
  describeContainment({
    driver: "docker",
    async setUp() {
      starting ??= startDockerEngine();
      const { host, image, docker } = await starting;
      const volumes = `${await docker("info", "--format", "{{.DockerRootDir}}")}/volumes/*/_data`;
      const env = { DOCKER_HOST: host, NIGHTJAR_SANDBOX: "docker", NIGHTJAR_SANDBOX_IMAGE: image };
      return { env: { ...env, NIGHTJAR_DOCKER_RUNTIME: runtime }, diskPatterns: [volumes] };
    },
    enforcesMemory: true,
    exposesLink: runtime === "runsc",
    connections: 300,
  });
}

describe.runIf(canRunDockerEngine())("Docker", () => describeRuntime(undefined));
describe.runIf(canRunGvisor())("gVisor", () => describeRuntime("runsc"));
