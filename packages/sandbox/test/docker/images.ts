import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { DockerEngine } from "@nightjar/testing/docker-engine";
import { describe, expect, test } from "vitest";
import { openDriver } from "../../src/index.ts";
import { outputOf, type Subject, startOwn } from "../support.ts";

const DEFAULT_DOCKERFILE = join(import.meta.dirname, "../../../../docker/sandbox/Dockerfile");

export function describeImages(subject: Subject, engine: () => DockerEngine): void {
  /** Makes the image `name` from the test image, by running `script` in it as root. */
  async function derive(name: string, script: string): Promise<string> {
    const { docker, image } = engine();
    await docker("run", "--name", "edit", "--network", "none", image, "sh", "-ec", script);
    await docker("commit", "edit", name);
    await docker("rm", "edit");
    return name;
  }

  /** The engine has no network, so the default image's base is a local one whose `apt-get` is scripted. */
  async function standInForBase(aptGet: string): Promise<void> {
    const [, base = ""] = /^ARG BASE_IMAGE=(.+)$/m.exec(await readFile(DEFAULT_DOCKERFILE, "utf8")) ?? [];
    await derive(base, `printf '#!/bin/sh\\n%s\\n' '${aptGet}' >/usr/bin/apt-get; chmod +x /usr/bin/apt-get`);
  }

  describe("images", () => {
    test("by default one is built once, with progress, and a failed build says why", async () => {
      const messages: string[] = [];
      const onProgress = (message: string): void => void messages.push(message);
      const defaults = { ...subject.options, image: null, onProgress };
      await standInForBase("echo The mirror is down. >&2; exit 100");
      await expect(openDriver(defaults)).rejects.toThrow(
        "Building the sandbox image failed: The mirror is down. Let the engine download packages",
      );

      await standInForBase("true");
      const driver = await openDriver({ ...defaults, choice: "auto" });
      expect(messages).toContainEqual(expect.stringMatching(/^Step \d+\/\d+ : RUN apt-get/));
      expect(messages.splice(0).at(-1)).toBe("Sandboxes run on docker.");
      const sandbox = await startOwn(driver);
      expect(await outputOf(sandbox, "npm prefix --global; whoami")).toBe("/home/agent/.local\nagent");
      expect(messages).toEqual([]);
    });

    test.each([
      ["lacks a program", "rm /usr/bin/rg", "The image lacks rg."],
      [
        "has an old Node",
        `rm /usr/local/bin/node; echo '#!/bin/sh\ntest $1 = -p || echo v20.1.0' >/usr/bin/node; chmod +x /usr/bin/node`,
        "The image has Node v20.1.0.",
      ],
    ])("one that %s is refused with the cause", async (_name, script, cause) => {
      const opening = openDriver({ ...subject.options, image: await derive("unfit", script) });
      await expect(opening).rejects.toThrow(`${cause} NIGHTJAR_SANDBOX_IMAGE must`);
    });

    test("one without Node on its path can bring a Node for the guest alone", async () => {
      const move =
        "mkdir -p /opt/nightjar/bin; cd /opt/nightjar; mv /usr/local/bin/node bin; ln -s /usr/local/lib lib";
      const driver = await openDriver({ ...subject.options, image: await derive("no-node", move) });
      expect(await outputOf(await startOwn(driver), "command -v node || echo none")).toBe("none");
    });
  });
}
