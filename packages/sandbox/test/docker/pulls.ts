import { createHash, randomUUID } from "node:crypto";
import { createServer, type Server } from "node:http";
import { gzipSync } from "node:zlib";
import type { ImageLogin } from "@nightjar/protocol";
import type { DockerEngine } from "@nightjar/testing/docker-engine";
import Docker from "dockerode";
import { expect, onTestFinished, test, vi } from "vitest";
import { ImageError } from "../../src/contract.ts";
import { PULL_AGAIN_AFTER_MS, pullForRepo } from "../../src/docker/image-pull.ts";
import type { Wanted } from "../../src/docker/image-receipts.ts";

const LOGIN = { username: "robot", password: "correct-horse" };
const MEDIA = "application/vnd.docker";
const EMPTY_TAR = Buffer.alloc(1024);

const digestOf = (content: Buffer): string => `sha256:${createHash("sha256").update(content).digest("hex")}`;

interface Registry {
  server: Server;
  password: string;
  isDown: boolean;
  isPublic: boolean;
  manifestsGiven: number;
  /** Moves every tag to a new, empty image, and returns its id. */
  publish(): string;
}

/** The part of the registry protocol that a pull uses, behind a password. */
function createRegistry(): Registry {
  const blobs = new Map<string, Buffer>();
  const add = (type: string, content: Buffer): object => {
    blobs.set(digestOf(content), content);
    return { mediaType: `${MEDIA}.${type}`, size: content.length, digest: digestOf(content) };
  };
  const mediaType = `${MEDIA}.distribution.manifest.v2+json`;
  let manifest = Buffer.alloc(0);
  const server = createServer(({ url = "", headers, method }, response) => {
    const sent = Buffer.from(headers.authorization?.slice("Basic ".length) ?? "", "base64").toString();
    if (registry.isDown) return response.writeHead(503).end();
    if (!registry.isPublic && sent !== `${LOGIN.username}:${registry.password}`) {
      response.writeHead(401, {
        "www-authenticate": 'Basic realm="test"',
        "content-type": "application/json",
      });
      return response.end(JSON.stringify({ errors: [{ code: "UNAUTHORIZED", message: `not ${sent}` }] }));
    }
    const body = blobs.get(url.split(/\/(?:blobs|manifests)\//)[1] ?? "") ?? manifest;
    if (method === "GET" && url.includes("/manifests/")) registry.manifestsGiven++;
    const digest = { "docker-content-digest": digestOf(body) };
    return response
      .writeHead(200, { "content-type": mediaType, "content-length": body.length, ...digest })
      .end(body);
  });
  const publish = (): string => {
    const rootfs = { type: "layers", diff_ids: [digestOf(EMPTY_TAR)] };
    const architecture = process.arch === "x64" ? "amd64" : process.arch;
    const config = Buffer.from(JSON.stringify({ os: "linux", architecture, rootfs, comment: randomUUID() }));
    const layers = [add("image.rootfs.diff.tar.gzip", gzipSync(EMPTY_TAR))];
    const parts = { config: add("container.image.v1+json", config), layers };
    manifest = Buffer.from(JSON.stringify({ schemaVersion: 2, mediaType, ...parts }));
    blobs.set(digestOf(manifest), manifest);
    return digestOf(config);
  };
  const registry: Registry = {
    server,
    password: LOGIN.password,
    isDown: false,
    isPublic: false,
    manifestsGiven: 0,
    publish,
  };
  return registry;
}

export function describePulls(engine: () => DockerEngine): void {
  test("a private image is only for repos with a login, and its tag is pulled again after an hour", async () => {
    const registry = createRegistry();
    const name = `127.0.0.1:${await engine().serve(registry.server)}/team/app`;
    onTestFinished(() => {
      vi.useRealTimers();
      registry.server.close().closeAllConnections();
    });
    const docker = new Docker();
    const heard: string[] = [];
    const pull = (login: ImageLogin | null, client = docker): Promise<string> =>
      pullForRepo(client, { name, login }, (line) => heard.push(line));
    const anHourLater = (): void => void vi.setSystemTime(Date.now() + PULL_AGAIN_AFTER_MS);

    registry.publish();
    const [first, ...others] = await Promise.all([pull(LOGIN), pull(LOGIN)]);
    registry.publish();
    expect([...others, await pull(LOGIN), registry.manifestsGiven]).toEqual([first, first, 1]);

    // A new client knows only what the engine has recorded, as after a restart.
    await expect(pull(null, new Docker())).rejects.toThrow(/^Pulling .* wants a login/);
    const refusal = await pull({ ...LOGIN, password: "wrong-staple" }).catch((error: unknown) => error);
    expect(refusal).toBeInstanceOf(ImageError);
    expect(`${refusal}`).toMatch(/not robot:\*\*\*.* refused the image's login/);

    anHourLater();
    const second = await pull(LOGIN);
    expect(second).not.toBe(first);

    anHourLater();
    registry.isDown = true;
    expect(await pull(LOGIN)).toBe(second);
    expect(heard.at(-1)).toMatch(/503.* The copy from an earlier pull is used/);
    await expect(pull(null)).rejects.toThrow("503");

    anHourLater();
    Object.assign(registry, { isDown: false, password: "changed" });
    await expect(pull(LOGIN)).rejects.toThrow("refused the image's login");
    expect(heard.join()).not.toContain(LOGIN.password);
  });

  test("an untrusted name gets an admin's image only if that is public, and a crash makes no image the admin's", async () => {
    const registry = Object.assign(createRegistry(), { isPublic: true });
    const name = `127.0.0.1:${await engine().serve(registry.server)}/team/app`;
    onTestFinished(() => void registry.server.close().closeAllConnections());
    const pull = (wanted: Partial<Wanted>, client = new Docker()): Promise<string> =>
      pullForRepo(client, { name, login: null, ...wanted }, () => {});
    const untrusted = (name: string): Promise<string> => pull({ name, isUntrusted: true });
    const advice = "name it as the repo's image, or mark the repo trusted";

    registry.publish();
    await engine().docker("pull", name);
    const { Id } = await new Docker().getImage(name).inspect();
    registry.publish();
    expect(await untrusted(name)).toBe(Id);
    for (const other of [engine().image, Id.slice(7, 19)])
      await expect(untrusted(other)).rejects.toThrow(advice);
    registry.isPublic = false;
    await expect(untrusted(name)).rejects.toThrow(advice);
    expect(await pull({})).toBe(Id);

    const dying = new Docker();
    const getImage = dying.getImage.bind(dying);
    dying.getImage = (id) => Object.assign(getImage(id), { tag: () => Promise.reject(new Error("Killed.")) });
    const second = { name: `${name}:2`, login: LOGIN };
    await expect(pull(second, dying)).rejects.toThrow("Killed.");
    await expect(pull({ name: second.name })).rejects.toThrow("wants a login");
    const id = await pull(second);
    expect(await engine().docker("volume", "ls", "--quiet", "--filter", "label=nightjar.pulling")).toBe("");

    const [digest = ""] = (await new Docker().getImage(id).inspect()).RepoDigests;
    await expect(untrusted(digest)).rejects.toThrow("wants a login");
    expect(await pull({ name: digest, login: LOGIN })).toBe(id);
    await engine().docker("tag", id, `${name}:admins`);
    await expect(untrusted(`${name}:admins`)).rejects.toThrow(advice);
  });
}
