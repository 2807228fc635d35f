// A worker in a process of its own: runs one command, prints the output, and keeps the sandbox until killed.
import { TEST_LIMITS } from "@nightjar/testing/sandbox";
import { createEgress, openDriver } from "../src/index.ts";

const { options, command, localPort } = JSON.parse(process.argv[2] ?? "");
const egress = createEgress({
  rule: ({ host, port }) =>
    host === "localhost" && port === localPort
      ? { allowed: true, allowPrivate: true, reason: "Listed." }
      : { allowed: false, reason: "Not listed." },
  onDecision: () => {},
});
const driver = await openDriver(options);
const sandbox = await driver.start({ diskId: "handed-over", limits: TEST_LIMITS, egress });
console.log((await sandbox.shell({ command, cwd: "/workspace", timeoutMs: 90_000 })).output);
