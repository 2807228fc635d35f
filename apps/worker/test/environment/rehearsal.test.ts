import { createServer } from "node:http";
import { expect, test } from "vitest";
import { ADMIN, startRig, steps } from "../harness.ts";
import { portOf } from "../network/support.ts";

const TESTS = `const { test } = require("node:test");
test("adds", () => {});
test("subtracts", () => { throw new Error("off by one"); });
`;

test("a rehearsal reports what a task would meet, with no model and no push", async () => {
  const [registry, api] = [await portOf(createServer((_, reply) => reply.end("ok"))), 9];
  const testing =
    'node --test --test-reporter=junit --test-reporter-destination="$NIGHTJAR_REPORTS/node.xml"';
  const rig = await startRig({
    files: { "sum.test.js": TESTS, ".env": "KEY=value\n" },
    repo: {
      setup: `curl -fsS http://localhost:${registry}/ >~/package`,
      services: [{ name: "broken", command: "exit 1", ready: "false" }],
      checks: [testing, `${testing} || true`, `curl -s http://api.test:${api}/ >coverage.txt`],
    },
    network: { resolve: async (host) => (host === "localhost" ? ["127.0.0.1"] : []) },
    script: steps(),
  });
  const rehearse = async () => rig.follow((await rig.store.commands.rehearse(rig.repo.id, ADMIN)).id);
  const red = await rehearse();
  await red.decide();
  await red.settles("finished");
  expect((await red.all("check.finished"))[0]?.data.tests).toMatchObject({
    passed: 1,
    failed: 1,
    failures: [expect.stringContaining("subtracts")],
  });
  const [report] = await red.all("rehearsal.finished");
  expect(report?.data.problems).toEqual([
    "The service broken did not start.",
    `The check \`${testing}\` failed with exit code 1. 1 of its 2 tests failed.`,
    expect.stringContaining("hid failures behind exit code 0. 1 of its 2"),
  ]);
  expect(report?.data.hosts.map(({ entry }) => entry)).toEqual([`localhost:${registry}`, `api.test:${api}`]);
  expect((await red.all("files.hidden"))[0]?.data.files).toMatchObject([{ path: ".env" }]);
  expect((await red.all("notice")).at(-1)?.data.message).toContain("delivers these: coverage.txt");
  await expect(red.say("Hello")).rejects.toThrow("no conversation");

  const settings = { sandbox: { network: { allowedDomains: [`localhost:${registry}`] } } };
  const { environmentHash } = await rig.store.repos.update(rig.repo.id, {
    settings,
    services: [],
    checks: ["grep ok ~/package"],
  });
  const green = await rehearse();
  await green.settles("finished");
  expect((await green.all("rehearsal.finished"))[0]?.data).toEqual({
    problems: [],
    hosts: [],
    environmentHash,
  });
  expect(report?.data.environmentHash).not.toBe(environmentHash);
  expect((await green.all("push.tried"))[0]?.data.ok).toBe(true);
  expect(await green.all("setup.started")).toHaveLength(1);
  expect(rig.model.requests).toEqual([]);
  expect(await rig.git.branches()).toEqual(["main"]);

  const task = await rig.submit();
  await task.settles("finished");
  expect(await task.all("setup.started")).toEqual([]);
});
