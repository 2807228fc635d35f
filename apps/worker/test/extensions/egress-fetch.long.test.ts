import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { getCACertificates, setDefaultCACertificates } from "node:tls";
import { createEgress } from "@nightjar/sandbox";
import { createPrivateCa, standIns } from "@nightjar/testing/network";
import { expect, onTestFinished, test } from "vitest";
import { fetchThrough } from "../../src/task/egress-fetch.ts";
import { portOf } from "../network/support.ts";

test("HTTPS through the egress checks the certificate, and each request is judged", async () => {
  using ca = createPrivateCa(["mcp.test"]);
  const port = await portOf(createServer(ca.server, (request, response) => request.pipe(response)));
  let allowed = true;
  const fetch = fetchThrough(
    createEgress({
      ...standIns({ "mcp.test:443": port, "other.test:443": port }),
      rule: () => ({ allowed, allowPrivate: false, reason: "So says the test." }),
      onDecision() {},
    }),
  );
  const post = async (url: string) => (await fetch(url, { method: "POST", body: "Hello" })).text();
  await expect(post("https://mcp.test/")).rejects.toThrow("certificate");

  const trusted = getCACertificates();
  onTestFinished(() => setDefaultCACertificates(trusted));
  setDefaultCACertificates([readFileSync(ca.caFile, "utf8")]);
  expect(await post("https://mcp.test/")).toBe("Hello");
  await expect(post("https://other.test/")).rejects.toThrow("does not match");
  allowed = false;
  await expect(post("https://mcp.test/")).rejects.toThrow("So says the test.");
});
