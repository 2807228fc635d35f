import { generateKeyPairSync } from "node:crypto";
import { readFile, symlink } from "node:fs/promises";
import { basename, join } from "node:path";
import { pathToFileURL } from "node:url";
import { requires } from "@nightjar/testing/requirements";
import { execa } from "execa";
import * as fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { makeDeployKey, parseRemoteUrl } from "../src/index.ts";
import { kindOf } from "../src/remote-url.ts";
import { fixture, temporaryFolder } from "./harness.ts";

function refused(words: string): object {
  return { ok: false, message: expect.stringContaining(words) };
}

test.each([
  [" HTTPS://Example.test:443/team/app.git/\r\n", "https://example.test/team/app.git", "http"],
  ["http://localhost:3000/team/app", "http://localhost:3000/team/app", "http"],
  ["git@example.test:team/app.git", "git@example.test:team/app.git", "ssh"],
  ["ssh://git@example.test:2222/~admin/app.git", "ssh://git@example.test:2222/~admin/app.git", "ssh"],
])("accepts %j", async (given, url, kind) => {
  expect(await parseRemoteUrl(given, [])).toEqual({ ok: true, url, kind, name: "app" });
});

test.each([
  ["https://admin:hunter2@example.test/app", "credential"],
  ["https://hunter2@example.test/app", "credential"],
  ["ssh://git:hunter2@example.test/app", "credential"],
  ["https://example.test/app?token=hunter2", "credential"],
  ["admin:hunter2@example.test:app", "not a git URL"],
  ["git://example.test/app", "does not fetch over git://"],
  ["ext::sh", "not a git URL"],
  ["--upload-pack=x:y", "not a git URL"],
  ["git@example.test:-x", "not a git URL"],
  ["ssh://-oOption/app", "not valid"],
  ["https:/example.test/app", "not a git URL"],
  ["https://example.test", "names no repo"],
  ["https://example.test/a\nb", "control character"],
  ["relative/path", "absolute path"],
  ["/srv/app", "NIGHTJAR_LOCAL_REPOS"],
])("refuses %j", async (given, words) => {
  const parsed = await parseRemoteUrl(given, []);
  expect(parsed).toEqual(refused(words));
  expect(JSON.stringify(parsed)).not.toContain("hunter2");
});

test("whatever is accepted is normal already, and cannot be read as an option or a helper", async () => {
  const starts = fc.constantFrom("https://", "ssh://", "git@", "file://", "host:", "");
  const parts = fc.array(fc.constantFrom(..."-:/@.%[] é?", "::", "host", "/app", ".git"), { maxLength: 7 });
  const isSafe = fc.asyncProperty(starts, parts, async (start, rest) => {
    const parsed = await parseRemoteUrl(start + rest.join(""), []);
    if (!parsed.ok) return;
    expect(parsed.url).not.toMatch(/^-|^\w+::|\s/);
    expect(kindOf(parsed.url)).toBe(parsed.kind);
    expect(await parseRemoteUrl(parsed.url, [])).toEqual(parsed);
  });
  await fc.assert(isSafe, { seed: 1, numRuns: 3000 });
});

test("a path must really be a repo under an allowed folder", async () => {
  const home = await temporaryFolder();
  const repo = await fixture({ "src/a": "a" }, { parent: home });
  const bare = await fixture({}, { parent: home, bare: true });
  const outside = await fixture({ a: "a" });
  await symlink(outside.path, join(home, "link"));
  await outside.git("worktree", "add", join(home, "worktree"));
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv("HOME", home);

  const name = basename(repo.path);
  for (const given of [`${repo.path}/`, `~/${name}`, pathToFileURL(repo.path).href]) {
    expect(await parseRemoteUrl(given, [home])).toEqual({ ok: true, url: repo.path, name, kind: "path" });
  }
  expect(await parseRemoteUrl(bare.path, ["/"])).toMatchObject({ ok: true });
  const whenOutside = await parseRemoteUrl(outside.path, [home]);
  expect(whenOutside).toEqual(refused("outside the allowed folders"));
  for (const given of [`${outside.path}-missing`, `~/../${basename(outside.path)}`]) {
    expect(await parseRemoteUrl(given, [home])).toEqual(whenOutside);
  }
  for (const given of ["~/link", "~/link/missing", "~/missing"]) {
    expect(await parseRemoteUrl(given, [home])).toEqual(refused("no such folder"));
  }
  expect(await parseRemoteUrl("~/worktree", [home])).toEqual(refused("git folder outside"));
  expect(await parseRemoteUrl(home, [home])).toEqual(refused("not a git repo"));
  expect(await parseRemoteUrl(`${repo.path}/src`, [home])).toEqual(refused(`top folder, ${repo.path}.`));
});

const hasKeygen = requires(
  "ssh-keygen",
  (await execa("ssh-keygen", ["-?"], { reject: false })).code !== "ENOENT",
);

describe.runIf(hasKeygen)("deploy keys", () => {
  test("a pasted key gives the same result however it was pasted", async () => {
    const key = await makeDeployKey();
    if (!key.ok) throw new Error(key.message);
    expect(key.publicKey).toMatch(/^ssh-ed25519 \S+ nightjar$/);
    for (const separator of ["\r\n", "\n    ", " "]) {
      expect(await makeDeployKey(`\uFEFF${key.privateKey.trim().replaceAll("\n", separator)}`)).toEqual(key);
    }
    expect(await makeDeployKey(key.publicKey)).toEqual(refused("public key"));
    expect(await makeDeployKey(key.privateKey.replace(/\n.*\n/, "\n"))).toEqual(refused("not a private key"));
  });

  test("reads PEM keys, and refuses a passphrase in every format", async () => {
    const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
    for (const type of ["pkcs1", "pkcs8"] as const) {
      const plain = privateKey.export({ type, format: "pem" });
      const locked = privateKey.export({ type, format: "pem", cipher: "aes-128-cbc", passphrase: "words" });
      expect(await makeDeployKey(String(plain))).toMatchObject({
        publicKey: expect.stringMatching(/^ssh-rsa /),
      });
      expect(await makeDeployKey(String(locked))).toEqual(refused("passphrase"));
    }
    const file = join(await temporaryFolder(), "key");
    await execa("ssh-keygen", ["-t", "ed25519", "-N", "some words", "-f", file]);
    expect(await makeDeployKey(await readFile(file, "utf8"))).toEqual(refused("passphrase"));
  });
});
