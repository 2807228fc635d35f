import { expect, test } from "vitest";
import { bash, DONE, startRig, steps, textsOf } from "../harness.ts";
import { startShellRig } from "./support.ts";

const COUNTER = {
  name: "counter",
  command: `cd "$SERVICE_DIR"; exec node -e 'require("http").createServer((_, reply) => {
    fs.appendFileSync("hits", "x"); reply.end(fs.readFileSync("hits")) }).listen(4100, () => fs.writeFileSync("up", ""))'`,
  ready: 'test -e "$SERVICE_DIR/up"',
  variables: { COUNTER_URL: "http://localhost:4100/" },
};

test("a service is ready before the agent starts, and has fresh data after a resume", async () => {
  const hit = bash("curl -s $COUNTER_URL $COUNTER_URL");
  const rig = await startRig({ repo: { services: [COUNTER] }, script: steps(hit, DONE, hit) });
  const task = await rig.submit();
  await task.settles("finished");
  await task.say("Again");
  await task.settles("finished");
  const request = rig.model.requests.at(-1);
  expect(textsOf(request, "tool").map((text) => text.trim())).toEqual(["xxx", "xxx"]);
  expect(textsOf(request, "user").join()).toMatch(
    /counter \(see \$COUNTER_URL\).*start again, with no data/s,
  );
  expect((await task.all("service.started")).map(({ data }) => data.ready)).toEqual([true, true]);

  for (const [broken, cause, output] of [
    [{ command: "echo no such table; exit 3" }, "ended with exit code 3", "no such table"],
    [{ command: "exec no-such-server" }, "needs a program that the sandbox lacks", "not found"],
    [{ ready: "echo still closed; false", readySeconds: 1 }, "was not ready after 1 s", "still closed"],
  ] as const) {
    await rig.store.repos.update(rig.repo.id, { services: [{ ...COUNTER, ...broken }] });
    const failing = await rig.submit();
    expect((await failing.settles("failed", "service")).reason?.message).toContain(`counter ${cause}`);
    expect((await failing.all("service.started"))[0]?.data.output).toContain(output);
  }
});

test("a dev container gives variables and create commands, and nothing that needs a grant", async () => {
  const rig = await startShellRig({
    files: {
      ".devcontainer/devcontainer.json": `{
        // The team's own.
        "image": "example.test/team/dev",
        "containerEnv": { "FIRST": "file", "SECOND": "file", "NO_PROXY": "*" },
        "postCreateCommand": "mkdir ~/tools && printf '#!/bin/sh\\\\necho $FIRST-tool' >~/tools/hello",
        "mounts": ["source=/,target=/host,type=bind"],
        "privileged": true,
      }`,
    },
    repo: { setup: "chmod +x ~/tools/hello", variables: { SECOND: "repo", PATH: "/home/agent/tools:$PATH" } },
  });
  const { output, notices } = await rig.run(
    'hello; echo "$SECOND<$NO_PROXY>"; test -e /host || echo unmounted',
  );
  expect(output).toBe("file-tool\nrepo<>\nunmounted");
  for (const named of ["mounts", "privileged", "NO_PROXY", "image is not used"])
    expect(notices.join()).toContain(named);
});
