import { type GiteaRepo, hasGitea, startGitea, type TestGitea } from "@nightjar/testing/gitea";
import { requires } from "@nightjar/testing/requirements";
import { afterAll, beforeAll, describe } from "vitest";
import { describeContract } from "./contract.ts";
import { type Scene, setScene } from "./scene.ts";

describe.runIf(requires("Gitea", hasGitea))("a real Gitea", () => {
  let gitea: TestGitea;
  let scene: Scene<GiteaRepo>;
  beforeAll(async () => {
    gitea = await startGitea();
    scene = await setScene("gitea", gitea);
  });
  afterAll(() => (scene ?? gitea)?.stop());

  describeContract(() => scene);
});
