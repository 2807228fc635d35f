import { expect, test } from "vitest";
import { checkAccess } from "../src/index.ts";
import { lfsRepo, TestTask } from "./harness.ts";

test("git and LFS ask for a credential that expires before each command", async () => {
  const { repo, lfs, remote, server } = await lfsRepo();
  await repo.commit({ "a.bin": lfs.add("first") });
  let renewals = 0;
  const renew = async () => ({ ...remote.credential, username: `renewal-${++renewals}` });
  const task = await TestTask.start(repo, { remote: { url: remote.url, credential: null, renew } });
  await task.step("printf ' second' >> a.bin");
  const [earlier, sent] = [new Set(server.authorizations), server.authorizations.length];
  await task.deliver();
  expect([...lfs.objects.values()].map(String)).toContain("first second");
  expect(server.authorizations.slice(sent).filter((header) => earlier.has(header))).toEqual([]);
});

test("a credential that cannot be renewed is a failure that says why", async () => {
  const { remote } = await lfsRepo();
  const renew = () => Promise.reject(new Error("The App is not installed."));
  expect(await checkAccess({ ...remote, renew })).toEqual({
    ok: false,
    message: "The forge gave no token for git. The App is not installed.",
  });
});
