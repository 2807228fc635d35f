import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { DockerEngine } from "@nightjar/testing/docker-engine";
import { rgPath } from "@vscode/ripgrep";
import Docker from "dockerode";
import { execa } from "execa";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { ImageError, type ImageSource } from "../../src/contract.ts";
import { ABANDONED_AFTER_MS, addGuest } from "../../src/docker/guest-image.ts";
import { findGuestRuntime } from "../../src/docker/guest-runtime.ts";
import { openDriver } from "../../src/index.ts";
import { outputOf, type Subject, startOwn, tempFolder } from "../support.ts";

const DEFAULT_DOCKERFILE = join(import.meta.dirname, "../../../../docker/sandbox/Dockerfile");
const RUNTIME_DOCKERFILE = join(DEFAULT_DOCKERFILE, "../../guest/Dockerfile");

export function describeImages(subject: Subject, engine: () => DockerEngine): void {
  /** Makes the image `name` from the test image, by running `script` in it as root. */
  async function derive(name: string, script: string, ...changes: string[]): Promise<string> {
    const { docker, image } = engine();
    await docker("run", "--name", "edit", "--network", "none", image, "sh", "-ec", script);
    await docker("commit", ...changes.flatMap((change) => ["--change", change]), "edit", name);
    await docker("rm", "edit");
    return name;
  }

  /** The engine has no network, so the default image's bases are local ones whose installers are scripted. */
  async function standInForBases(aptGet: string): Promise<void> {
    const [base = "", go = ""] =
      (await readFile(DEFAULT_DOCKERFILE, "utf8")).match(/(?<=^ARG \w+=).+/gm) ?? [];
    const scripted = `cd /usr/bin; printf '#!/bin/sh\\n%s\\n' '${aptGet}' >apt-get; chmod +x apt-get
      for name in mise npm pip pnpm uv; do ln -sf /usr/bin/apt-get /usr/local/bin/$name; done`;
    await derive(base, scripted);
    await derive(go, "mkdir -p /usr/local/go/bin; cp /usr/bin/true /usr/local/go/bin/go");
  }

  const prepare = (name: string): Promise<string> => subject.driver.prepareImage({ name, login: null });

  async function buildOf(dockerfile: string, rest: object = {}): Promise<ImageSource> {
    const folder = await tempFolder();
    await writeFile(join(folder, "Devfile"), dockerfile);
    await writeFile(join(folder, "note"), "from the context\n");
    const context = (): AsyncIterable<Uint8Array> =>
      execa("tar", ["-cC", folder, "."]).iterable({ binary: true });
    return { fingerprint: dockerfile, context, dockerfile: "Devfile", args: {}, target: null, ...rest };
  }

  describe("images", () => {
    test("by default one is built once, with progress, and a failed build says why", async () => {
      const messages: string[] = [];
      const onProgress = (message: string): void => void messages.push(message);
      const defaults = { ...subject.options, image: null, onProgress };
      await standInForBases("echo The mirror is down. >&2; exit 100");
      await expect(openDriver(defaults)).rejects.toThrow(
        "Building the sandbox image failed: The mirror is down. Let the engine download packages",
      );

      await standInForBases("true");
      const driver = await openDriver({ ...defaults, choice: "auto" });
      expect(messages).toContainEqual(expect.stringMatching(/^Step \d+\/\d+ : RUN apt-get/));
      expect(messages.splice(0).at(-1)).toBe("Sandboxes run on docker.");
      expect(await outputOf(await startOwn(driver), "echo $NPM_CONFIG_PREFIX; command -v go; whoami")).toBe(
        "/home/agent/.local\n/usr/local/go/bin/go\nagent",
      );
      expect(messages).toEqual([]);
    });

    test.each([
      [
        "lacks programs",
        "cd /usr/bin; rm git bash du",
        "The image lacks bash, git and the GNU core utilities (du).",
      ],
      [
        "has BusyBox",
        "cd /usr/bin; mv find busybox; ln -s busybox find",
        "The image lacks GNU findutils (find).",
      ],
      ["has musl", "echo /lib/ld-musl-x86_64.so.1 >/usr/bin/bash", "The image is built on musl"],
      ["has a volume in our way", "true", "The image declares /home a volume", "VOLUME /home"],
    ])("one that %s is refused with the cause", async (_name, script, cause, ...changes) => {
      const failure = await prepare(await derive("unfit", script, ...changes)).catch(
        (error: unknown) => error,
      );
      expect(failure).toBeInstanceOf(ImageError);
      expect(`${failure}`).toContain(`Adding the guest to unfit failed: ${cause}`);
      expect(await engine().docker("ps", "--all", "--quiet")).toBe("");
    });

    test("one keeps its own Node, user's toolchains and variables, none of which the guest needs", async () => {
      const script = `
        rm -r /usr/local/bin/node /usr/local/lib; find /lib /usr/lib -name 'libstdc++*' -delete || true
        echo dev:x:1000:1000::/home/dev:/bin/sh >>/etc/passwd
        mkdir -p /home/dev/.rustup /home/dev/tools /root/tools; chmod 700 /home/dev /root
        printf '#!/bin/sh\\necho v12.0.0' >/home/dev/tools/node; printf '#!/bin/sh\\necho ruby' >/root/tools/ruby
        chmod +x /home/dev/tools/node /root/tools/ruby; echo 'echo Welcome' >/etc/welcome`;
      const path = "/home/dev/tools:/root/tools:/usr/bin";
      const changes = [
        `ENV PATH=${path} NODE_OPTIONS="--require /missing.js" BASH_ENV=/etc/welcome GOPATH=/go`,
        "USER dev",
        'ENTRYPOINT ["/missing"]',
        "ONBUILD RUN touch /triggered",
      ];
      const imageId = await prepare(await derive("own-tools", script, ...changes));
      const sandbox = await startOwn(subject.driver, { origin: { imageId } });
      const facts = `whoami; node; ruby; rg -o ^dev /etc/passwd; echo $PATH $RUSTUP_HOME $NODE_OPTIONS \${!IMAGE_*}
        touch /go/pkg/kept; ls ~/.cache/GOPATH/pkg; test -e /triggered || readlink /proc/$PPID/fd/0 || echo apart`;
      expect((await outputOf(sandbox, facts)).split("\n")).toEqual([
        ...["Welcome", "agent", "v12.0.0", "ruby", "dev"],
        `${path}:/usr/local/bin:/home/agent/.local/bin /home/dev/.rustup --require /missing.js`,
        ...["kept", "apart"],
      ]);
      expect(await prepare("own-tools")).toBe(imageId);
      await expect(prepare(imageId)).rejects.toThrow("is an image that Nightjar made");
    });

    test("a home opens only for a toolchain, no link is written through, and a killed worker's container goes", async () => {
      const { docker, image } = engine();
      const script = `
        echo dev:x:1000:1000::/home/dev:/bin/sh >>/etc/passwd
        mkdir -p /root /home/dev /home/kit /usr/local/bin /tmp; chmod 700 /root /home/dev /home/kit
        echo token | tee /root/.npmrc /home/dev/.npmrc; cp /usr/bin/true /home/kit; ln -s /home/kit/true /usr/local/bin/kit
        echo kept | tee /one /two; ln -sf /one /etc/group; ln -s /two /tmp/.on-disk`;
      const name = await derive("shut", script, "USER dev", "ENV HOME=/home/dev SETTINGS=/root/.npmrc");
      const imageId = await prepare(name);
      const sandbox = await startOwn(subject.driver, { origin: { imageId } });
      const left = await docker("create", "--label", "nightjar.adapting=true", image, "true");
      const containers = (): Promise<string> => docker("ps", "--all", "--quiet", "--no-trunc");
      await prepare(name);
      expect(await containers()).toContain(left);
      vi.setSystemTime(Date.now() + 2 * ABANDONED_AFTER_MS);
      await prepare(name).finally(() => vi.useRealTimers());
      expect(await containers()).not.toContain(left);
      expect(await outputOf(sandbox, "kit && cat /one /two /root/.npmrc /home/dev/.npmrc")).toMatch(
        /^kept\nkept(\n.*Permission denied){2}$/,
      );
    });

    test("a Dockerfile with only FROM leaves its base free to be named", async () => {
      const named = await prepare(engine().image);
      await subject.driver.prepareImage(await buildOf(`FROM ${engine().image}`));
      expect(await prepare(engine().image)).toBe(named);
    });

    test("a worker whose Node does not suit the engine has the guest's runtime built", async () => {
      const { docker, image } = engine();
      const [base = ""] = (await readFile(RUNTIME_DOCKERFILE, "utf8")).match(/(?<=^ARG \w+=).+/gm) ?? [];
      const install = `mkdir -p node_modules/@vscode; echo 'exports.rgPath = "/rg"' >node_modules/@vscode/ripgrep.js`;
      const folder = await tempFolder();
      await writeFile(join(folder, "npm"), `#!/bin/sh\n${install}`, { mode: 0o755 });
      await docker("create", "--name", "edit", image, "true");
      onTestFinished(async () => void (await docker("rm", "edit")));
      await docker("cp", join(folder, "npm"), "edit:/usr/bin/npm");
      await docker("cp", rgPath, "edit:/rg");
      await docker("cp", "/usr/bin/ldd", "edit:/usr/bin/ldd");
      await docker("commit", "--change", "ENV PATH=/usr/bin:/usr/local/bin", "edit", base);

      const client = new Docker();
      const runtime = await findGuestRuntime(client, "another processor", () => {});
      const plain = { name: image, image: await client.getImage(image).inspect() };
      const imageId = await addGuest(client, plain, runtime, () => {});
      expect(runtime.key).toMatch(/^nightjar-runtime:/);
      const sandbox = await startOwn(subject.driver, { origin: { imageId } });
      expect(await outputOf(sandbox, "rg -o ^agent /etc/passwd")).toBe("agent");
    });

    test("a repo's Dockerfile is built once, with its arguments and target, and a failure says why", async () => {
      const dockerfile = `
        FROM ${engine().image} AS wanted
        ARG WORD
        COPY note /note
        RUN echo "Adding $WORD" | tee -a /note
        FROM wanted
        RUN echo No compiler. >&2; false`;
      const source = await buildOf(dockerfile, { args: { WORD: "this" }, target: "wanted" });
      const heard: [string[], string[], string[]] = [[], [], []];
      const build = (lines: string[]): Promise<string> =>
        subject.driver.prepareImage(source, (line) => lines.push(line));
      const [imageId, second] = await Promise.all([build(heard[0]), build(heard[1])]);
      expect([second, await build(heard[2])]).toEqual([imageId, imageId]);
      expect(heard.map((lines) => lines.filter((line) => line === "Adding this").length)).toEqual([1, 1, 0]);
      const sandbox = await startOwn(subject.driver, { origin: { imageId } });
      expect(await outputOf(sandbox, "cat /note")).toBe("from the context\nAdding this");

      await expect(subject.driver.prepareImage(await buildOf(dockerfile))).rejects.toThrow(
        new ImageError("Building Devfile failed: No compiler."),
      );
      const context = async function* (): AsyncIterable<Uint8Array> {
        yield Buffer.alloc(100);
        throw new Error("The mirror has gone.");
      };
      await expect(subject.driver.prepareImage(await buildOf("", { context }))).rejects.toThrow(
        "Building Devfile failed: The mirror has gone.",
      );
    });
  });
}
