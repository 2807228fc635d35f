import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { basename, join } from "node:path";
import { SERVICE_RECIPES } from "@nightjar/protocol";
import type { DockerEngine } from "@nightjar/testing/docker-engine";
import { canMakeToolchainImage, loadToolchainImage } from "@nightjar/testing/docker-engine-toolchains";
import { execa } from "execa";
import { beforeAll, describe, expect, test } from "vitest";
import { createEgress } from "../../src/index.ts";
import { outputOf, type Subject, serve, sh, startOwn, tempFolder } from "../support.ts";

/** The image is nearly a gigabyte, and Go compiles its runtime on first use. */
const SLOW_MS = 600_000;
/** A repository of one package, which makes a user and a file for it as real ones do. */
const MAKE_REPOSITORY = String.raw`
  mkdir -p greet/DEBIAN greet/usr/bin; chmod -R 755 greet
  printf 'Package: greet\nVersion: 1\nArchitecture: all\nMaintainer: Test\nDescription: Greets\n' >greet/DEBIAN/control
  printf '#!/bin/sh -e\nuseradd --system greeter; install -o greeter -m 2750 -d /var/lib/greet\n' >greet/DEBIAN/postinst
  printf '#!/bin/sh\nstat -c %%U /var/lib/greet\n' >greet/usr/bin/greet
  chmod 755 greet/DEBIAN/postinst greet/usr/bin/greet; dpkg-deb --build greet
  { cat greet/DEBIAN/control; echo Filename: greet.deb; echo Size: $(stat -c %s greet.deb)
    echo SHA256: $(sha256sum <greet.deb | cut -c -64); } >Packages`;

export function describeToolchains(subject: Subject, engine: () => DockerEngine): void {
  describe.runIf(canMakeToolchainImage())("an image with toolchains", () => {
    let imageId: string;
    beforeAll(async () => {
      imageId = await subject.driver.prepareImage({ name: await loadToolchainImage(engine()), login: null });
    }, SLOW_MS);

    test("builds programs and runs the services' recipes", { timeout: SLOW_MS }, async () => {
      const sandbox = await startOwn(subject.driver, { origin: { imageId } });
      const programs = `set -e
        echo 'int main() { return 0; }' >a.c; cc a.c; ./a.out; npm --version >/dev/null; rm a.c
        python -m venv env; env/bin/pip --version >/dev/null
        echo 'package main; func main() { println("built") }' >a.go; go run a.go`;
      expect(await sh(sandbox, programs, { timeoutMs: SLOW_MS })).toMatchObject({ output: "built\n" });
      for (const { name, command, ready } of Object.values(SERVICE_RECIPES)) {
        const folder = `export SERVICE_DIR=/tmp/${name}; mkdir -p $SERVICE_DIR`;
        await sh(sandbox, `${folder}; (${command}) >/dev/null 2>&1 &`);
        await expect.poll(async () => (await sh(sandbox, `${folder}; ${ready}`)).exitCode).toBe(0);
      }
    });

    test("takes a system package from apt, through the proxy", async () => {
      const cwd = await tempFolder();
      await execa("sh", ["-ec", MAKE_REPOSITORY], { cwd });
      const { port } = await serve(
        createServer(({ url = "" }, response) => {
          readFile(join(cwd, basename(url))).then(
            (content) => response.end(content),
            () => response.writeHead(404).end(),
          );
        }),
      );
      const egress = createEgress({
        rule: (target) =>
          target.host === "localhost" && target.port === port
            ? { allowed: true, allowPrivate: true, reason: "Listed." }
            : { allowed: false, reason: "It is not listed." },
        onDecision: () => {},
      });
      const sandbox = await startOwn(subject.driver, { origin: { imageId }, sudo: true, egress });
      const setup = `echo 'deb [trusted=yes] http://localhost:${port}/ ./' | sudo tee /etc/apt/sources.list
        sudo apt-get update && sudo apt-get install -y greet && greet`;
      expect(await outputOf(sandbox, setup)).toMatch(/Setting up greet .*\ngreeter$/s);
    });
  });
}
