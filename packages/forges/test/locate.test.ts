import { expect, test } from "vitest";
import { createForge } from "../src/create-forge.ts";
import { type ForgeOptions, locateRepo } from "../src/index.ts";

test.each([
  ["github", "https://github.com/o/r.git", "https://api.github.com", "o/r"],
  ["github", "git@github.com:o/r.js.git", "https://api.github.com", "o/r.js"],
  ["github", "ssh://git@ssh.github.com:443/o/r", "https://api.github.com", "o/r"],
  ["github", "https://team.ghe.com/o/r", "https://api.team.ghe.com", "o/r"],
  ["github", "https://me:secret@h.test:8443/o/r/", "https://h.test:8443/api/v3", "o/r"],
  ["gitlab", "https://gitlab.com/g/sub/r.git", "https://gitlab.com/api/v4", "g/sub/r"],
  ["gitlab", "ssh://git@h.test:2222/g/sub/r.git", "https://h.test/api/v4", "g/sub/r"],
  ["gitea", "http://h.test:3000/git/o/r.git", "http://h.test:3000/git/api/v1", "o/r"],
  ["gitea", "h.test:o/r.git", "https://h.test/api/v1", "o/r"],
] as const)("%s at %s", (type, remote, apiUrl, repoPath) => {
  expect(locateRepo(type, remote)).toEqual({ apiUrl, repoPath });
});

test.each([
  ["https://h.test/lab/g/sub/r.git", "g/sub/r"],
  ["git@h.test:lab/r.git", "lab/r"],
])("the API's URL tells GitLab's sub-path from a group in %s", (remote, repoPath) => {
  expect(locateRepo("gitlab", remote, "https://h.test/lab/api/v4/")).toEqual({
    apiUrl: "https://h.test/lab/api/v4",
    repoPath,
  });
});

test.each(["/srv/git/o/r.git", "file:///srv/o/r.git", "https://me:secret@h.test/r", ""])(
  "refuses %j",
  (remote) => {
    const refusal = { kind: "invalid", message: expect.not.stringContaining("secret") };
    expect(() => locateRepo("gitea", remote)).toThrow(expect.objectContaining(refusal));
  },
);

test.each<Partial<ForgeOptions>>([
  { apiUrl: "h.test/api/v1" },
  { apiUrl: "https://me:secret@h.test/api/v1" },
  { repoPath: "o/.." },
  { repoPath: "o/r?x" },
  { auth: { type: "token", token: "a\nb" } },
  { auth: { type: "githubApp", appId: "1", privateKey: "" } },
])("makes no client from %j", (wrong) => {
  const options: ForgeOptions = {
    type: "gitea",
    apiUrl: "https://h.test/api/v1",
    repoPath: "o/r",
    auth: { type: "token", token: "t" },
  };
  expect(() => createForge({ ...options, ...wrong })).toThrow(expect.objectContaining({ kind: "invalid" }));
});
