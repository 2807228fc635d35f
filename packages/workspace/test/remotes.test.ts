import { readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { startGitHttpServer } from "@nightjar/testing/git-server";
import { startGitSshServer } from "@nightjar/testing/git-server-ssh";
import { requires } from "@nightjar/testing/requirements";
import { execa } from "execa";
import { afterEach, expect, test, vi } from "vitest";
import { checkAccess, makeDeployKey, openMirror, type Remote } from "../src/index.ts";
import { BRANCH, closing, fixture, TestTask, temporaryFolder } from "./harness.ts";

const TOKEN = `token-${crypto.randomUUID()}`;
const BASIC = btoa(`x-access-token:${TOKEN}`);
const hasSsh = requires("OpenSSH's client", !(await execa("ssh", ["-V"], { reject: false })).failed);

afterEach(() => vi.unstubAllEnvs());

function withToken(url: string, token = TOKEN): Remote {
  return { url, credential: { type: "token", token } };
}

function refusal(words: string): object {
  return { ok: false, message: expect.stringContaining(words) };
}

async function deployKey(): Promise<{ type: "deployKey"; privateKey: string; publicKey: string }> {
  const key = await makeDeployKey();
  if (!key.ok) throw new Error(key.message);
  return { ...key, type: "deployKey" };
}

async function filesHolding(folder: string, ...texts: string[]): Promise<string> {
  return (await execa("grep", ["-rlF", ...texts.flatMap((text) => ["-e", text]), folder], { reject: false }))
    .stdout;
}

test("a token fetches and pushes over HTTP, and is in no command line and no file", async () => {
  const repo = await fixture({ a: "a\n" }, { bare: true });
  const server = closing(await startGitHttpServer(repo, { token: TOKEN }));
  const shims = await temporaryFolder();
  const realGit = (await execa("sh", ["-c", "command -v git"])).stdout;
  const task = await TestTask.start(repo, { remote: withToken(server.url) });
  await task.step("echo b > a");
  await writeFile(join(shims, "git"), `#!/bin/sh\necho "$@" >> '${shims}/log'\nexec ${realGit} "$@"\n`, {
    mode: 0o755,
  });
  vi.stubEnv("PATH", `${shims}:${process.env.PATH}`);
  await task.moveToNewWorker();
  await task.deliver();
  expect(await repo.filesAt(BRANCH)).toEqual({ a: "b\n" });
  expect(await readFile(join(shims, "log"), "utf8")).toMatch(/^fetch .*^push /ms);
  expect([await filesHolding(shims, TOKEN, BASIC), await filesHolding(task.folder, TOKEN, BASIC)]).toEqual([
    "",
    "",
  ]);
  expect(await checkAccess(withToken(server.url))).toEqual({
    ok: true,
    defaultBranch: "main",
    branches: ["main", BRANCH],
  });
});

test("explains a wrong token, a wrong URL and a server that is down, and never repeats the token", async () => {
  const server = await startGitHttpServer(await fixture({ a: "a\n" }), { token: TOKEN });
  const mirror = await openMirror({
    folder: await temporaryFolder(),
    remote: withToken(server.url, "wrong"),
  });
  await expect(mirror.pin(null)).rejects.toMatchObject({
    code: "auth",
    messageWithDetail: expect.stringMatching(/^The remote refused the saved token\.(?!.*Username)/),
  });
  expect(await checkAccess(withToken(server.url.replace("repo.git", "other.git")))).toEqual(
    refusal("No repo"),
  );
  server.intercept = (_, response) => {
    response.writeHead(403, { "Content-Type": "text/plain" }).end(`Expired: ${TOKEN} ${BASIC}`);
    return true;
  };
  expect(await checkAccess(withToken(server.url))).toEqual(refusal("Expired: [token] [token]"));
  await server.close();
  await expect(mirror.pin(null)).rejects.toMatchObject({ code: "unreachable" });
});

test("a redirect takes no token to another host", async () => {
  const repo = await fixture({ a: "a\n" });
  const [server, elsewhere] = [
    closing(await startGitHttpServer(repo)),
    closing(await startGitHttpServer(repo)),
  ];
  const redirect = (from: string, to: string): void => {
    server.intercept = ({ url = "" }, response) =>
      url.startsWith(from) &&
      Boolean(response.writeHead(301, { Location: url.replace(from, `${to}/`) }).end());
  };
  redirect("/repo.git/", elsewhere.url);
  expect(await checkAccess(withToken(server.url))).toEqual(refusal("redirects"));
  expect(elsewhere.authorizations).toEqual([]);
  expect(await checkAccess({ url: server.url, credential: null })).toMatchObject({ ok: true });
  redirect("/repo/", server.url);
  expect(await checkAccess(withToken(server.url.replace(/\.git$/, "")))).toMatchObject({ ok: true });
});

test("ignores the user's git configuration and saved credentials, and keeps the proxy", async () => {
  const server = closing(await startGitHttpServer(await fixture({ a: "a\n" }), { token: TOKEN }));
  const home = await temporaryFolder();
  await writeFile(join(home, ".netrc"), `machine 127.0.0.1 login admin password ${TOKEN}\n`);
  await writeFile(join(home, ".gitconfig"), `[http]\nextraHeader = Authorization: Basic ${BASIC}\n`);
  vi.stubEnv("HOME", home).stubEnv("GIT_CONFIG_GLOBAL", join(home, ".gitconfig"));
  expect(await checkAccess({ url: server.url, credential: null })).toEqual(refusal("refused access"));

  const proxy = closing(await startGitHttpServer(await fixture({})));
  vi.stubEnv("http_proxy", new URL(proxy.url).origin).stubEnv("no_proxy", "").stubEnv("NO_PROXY", "");
  await checkAccess({ url: server.url, credential: null });
  expect(proxy.authorizations).not.toEqual([]);
});

test.runIf(hasSsh)(
  "a deploy key fetches and pushes over SSH, and a changed host key is refused",
  async () => {
    const repo = await fixture({ a: "a\n" }, { bare: true });
    const credential = await deployKey();
    const server = await startGitSshServer(repo, credential);
    const { url, port } = server;
    const task = await TestTask.start(repo, { remote: { url, credential } });
    await task.step("echo b > a");
    await task.deliver();
    expect(await repo.filesAt(BRANCH)).toEqual({ a: "b\n" });
    expect(await readdir(join(task.folder, "mirror"))).toContain("known_hosts");
    expect(await filesHolding(task.folder, "PRIVATE KEY")).toBe("");
    expect(await checkAccess({ url, credential: await deployKey() })).toEqual(
      refusal("refused the saved deploy key"),
    );
    expect(await checkAccess({ url, credential: null })).toEqual(refusal("needs a deploy key"));

    await server.close();
    closing(await startGitSshServer(repo, { ...credential, port }));
    await expect(task.deliver()).rejects.toThrow("SSH key has changed");
  },
);

test("a repo registered by path keeps its working tree, and says what to do when the branch is checked out", async () => {
  const repo = await fixture({ a: "a\n" });
  await repo.git("config", "receive.denyCurrentBranch", "updateInstead");
  const task = await TestTask.start(repo);
  await task.step("echo b > a");
  await task.deliver();
  expect(await repo.git("status", "--short", "--branch")).toBe("## main");
  await repo.git("switch", BRANCH);
  await task.step("echo c > a");
  await expect(task.deliver()).rejects.toMatchObject({
    code: "rejected",
    message: expect.stringContaining("switch to another branch"),
  });
  expect(await readFile(join(repo.path, "a"), "utf8")).toBe("b\n");
  expect(await checkAccess({ url: repo.path, credential: null })).toMatchObject({ defaultBranch: "main" });
  await repo.git("switch", "main");
  await task.deliver();
  expect(await repo.filesAt(BRANCH)).toEqual({ a: "c\n" });
});

test("a local repo's hook runs as its owner, without the worker's environment, and all files stay the owner's", async () => {
  const repo = await fixture({ a: "a\n" }, { bare: true });
  const hook = "#!/bin/sh\nenv > seen; id -u > user; test ! -e refuse || { echo Not today; exit 1; }\n";
  await writeFile(join(repo.path, "hooks/pre-receive"), hook, { mode: 0o755 });
  // Only root can give a repo away. Anyone else tests their own.
  const owner = String(process.getuid?.() || 12345);
  await execa("chown", ["-R", owner, repo.path]);
  vi.stubEnv("NIGHTJAR_SECRET_KEY", TOKEN).stubEnv("https_proxy", `http://admin:${TOKEN}@127.0.0.1`);
  const task = await TestTask.start(repo, { remote: withToken(repo.path) });
  await task.step("echo b > a");
  await task.deliver();
  expect(await repo.filesAt(BRANCH)).toEqual({ a: "b\n" });
  expect(await readFile(join(repo.path, "user"), "utf8")).toBe(`${owner}\n`);
  expect(await filesHolding(repo.path, TOKEN, BASIC)).toBe("");
  expect((await execa("find", [repo.path, "!", "-uid", owner])).stdout).toBe("");

  await writeFile(join(repo.path, "refuse"), "");
  await task.step("echo c > a");
  await expect(task.deliver()).rejects.toMatchObject({
    code: "rejected",
    detail: "Not today [remote rejected] (pre-receive hook declined)",
  });
});
