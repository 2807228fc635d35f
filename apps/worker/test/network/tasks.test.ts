import { X509Certificate } from "node:crypto";
import { readFile, writeFile } from "node:fs/promises";
import { createServer, type RequestListener } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { join } from "node:path";
import { sandboxCertificates, trustCertificates } from "@nightjar/sandbox";
import { startGitHttpServer } from "@nightjar/testing/git-server";
import { createPrivateCa, standIns, startCompanyProxy } from "@nightjar/testing/network";
import { afterAll, expect, onTestFinished, test, vi } from "vitest";
import { TrafficMeter } from "../../src/task/traffic-meter.ts";
import { bash, call, startRig, steps, textsOf } from "../harness.ts";
import { machineWith, portOf } from "./support.ts";

const TOKEN = "a-token-for-the-api";
const ca = createPrivateCa(["site.test"]);
afterAll(() => ca[Symbol.dispose]());

const serveTls = (listener: RequestListener) => portOf(createSecureServer(ca.server, listener));
const fetchOf = (url: string) => call("WebFetch", { url, prompt: "Read" });

test("a secret is attached for commands and WebFetch, and a POST waits for a person in every mode", async () => {
  const seen: string[] = [];
  const port = await serveTls(({ method, url, headers }, response) => {
    seen.push(`${method} ${url} ${headers.authorization}`);
    response.setHeader("content-type", "text/plain").end(`You sent ${headers.authorization}.`);
  });
  const site = `localhost:${port}`;
  const post = (path: string) => bash(`curl -sS --fail-with-body -d x 'https://${site}${path}'`);
  const rig = await startRig({
    settings: { caFile: ca.caFile },
    repo: {
      settings: {
        sandbox: { network: { allowedDomains: [site] } },
        permissions: { allow: [`Http(POST ${site}/ruled)`] },
      },
    },
    script: steps(
      bash(`curl -sS https://${site}/curl | rev; env | rev; cat /var/nightjar/*.pem | grep -c PRIVATE`),
      ...[fetchOf(`https://${site}/fetch`), post("/ruled"), post("/issues?a=1"), post("/issues?a=2")],
    ),
  });
  const attachment = { host: "localhost", port, header: "Authorization", scheme: "Bearer" };
  await rig.store.repoSecrets.save(rig.repo.id, {
    name: "API_TOKEN",
    kind: "proxy",
    value: TOKEN,
    attachment,
  });
  await rig.store.policy.update({ allowBypass: true });
  const task = await rig.submit({ mode: "bypassPermissions" });
  const request = { method: "POST", path: "/issues" };
  expect(await task.decide()).toMatchObject({ kind: "host", hosts: [{ host: "localhost", port, request }] });
  await task.settles("finished");

  const sent = ["GET /curl", "GET /fetch", "POST /ruled", "POST /issues?a=2"];
  expect(seen).toEqual(sent.map((line) => `${line} Bearer ${TOKEN}`));
  const [curl, fetched, , refused] = textsOf(rig.model.requests.at(-1), "tool");
  // Reversed, so that the log's own masking could not hide a leak.
  expect(curl).toContain(`.${"*".repeat(TOKEN.length)} reraeB`);
  expect(curl).not.toContain([...TOKEN].reverse().join(""));
  expect(fetched).toContain("You sent Bearer ***");
  expect(refused).toContain("POST /issues would carry the secret API_TOKEN");
  expect((await task.all("network.denied")).map(({ data }) => data.request)).toEqual([request]);
  const allowed = (await task.all("network.allowed")).filter(({ data }) => data.request);
  expect(allowed.map(({ data }) => data.rule?.text ?? data.reason)).toEqual([
    `Http(POST ${site}/ruled)`,
    "Approved for this task.",
  ]);
});

test("every redirect is judged, and the log has each host's rule and bytes", async () => {
  let downloads = 0;
  const download = await portOf(
    createServer((_, response) => response.end("x".repeat(50_000 * ++downloads))),
  );
  const index = await portOf(
    createServer(({ url = "" }, response) => response.writeHead(302, { location: `http:/${url}` }).end()),
  );
  const [listed, unlisted] = [`localhost:${index}`, `localhost:${download}`];
  const curl = bash(
    `curl -fsSL http://${listed}/denied.test; curl -fsSLo /dev/null http://${listed}/${unlisted}`,
  );
  const network = { allowedDomains: [listed], deniedDomains: ["denied.test"] };
  const rig = await startRig({
    repo: { settings: { sandbox: { network } } },
    script: steps(fetchOf(`http://${listed}/${unlisted}`), fetchOf("http://denied.test/"), curl, curl),
  });
  const task = await rig.submit();
  expect(await task.approval()).toMatchObject({ hosts: [{ port: download }] });
  expect(downloads).toBe(0);
  await task.decide();
  await task.settles("finished");

  expect(textsOf(rig.model.requests.at(-1), "tool").slice(0, 3)).toEqual(
    [`redirects to http://${unlisted}/`, "denied.test", unlisted].map((text) =>
      expect.stringContaining(text),
    ),
  );
  expect((await task.all("network.allowed"))[0]?.data.rule).toMatchObject({ text: listed, layer: "repo" });
  expect((await task.all("network.denied"))[0]?.data).toMatchObject({
    host: "denied.test",
    rule: { layer: "repo" },
  });
  const counts = (await task.all("network.traffic")).flatMap(({ data }) => data.hosts);
  const bytes = (direction: "sentBytes" | "receivedBytes") =>
    counts.filter(({ port }) => port === download).reduce((sum, count) => sum + count[direction], 0);
  expect([bytes("sentBytes"), bytes("receivedBytes") - 50_000].map((rest) => rest > 0 && rest < 200)).toEqual(
    [true, true],
  );
});

test("a host that an admin denies is closed to a command that is already running", async () => {
  const site = `localhost:${await portOf(createServer((_, response) => response.end()))}`;
  const network = { allowedDomains: [site] };
  const rig = await startRig({
    settings: { leaseSeconds: 6 },
    repo: { settings: { sandbox: { network } } },
    script: steps(bash(`while curl -fsS http://${site}/; do sleep 0.1; done`)),
  });
  const task = await rig.submit();
  await task.logs("network.allowed");
  await rig.store.policy.update({ settings: { sandbox: { network: { deniedDomains: ["localhost"] } } } });
  await task.settles("finished");
  expect(await task.all("network.denied")).toMatchObject([{ data: { rule: { layer: "server" } } }]);
});

test("sandboxes, git and the worker's fetch all pass the company's proxy, whose login stays in the worker", async () => {
  const sites: Record<string, number> = {
    "site.test:443": await serveTls((_, response) => response.end("served")),
  };
  const proxy = await startCompanyProxy({ sites, login: "build:proxy-word", tls: ca.server });
  onTestFinished(proxy[Symbol.dispose]);
  const rig = await startRig({
    network: standIns({ [`localhost:${proxy.port}`]: proxy.port }),
    machine: machineWith({ "~/.npmrc": "registry=https://site.test/" }),
    settings: {
      caFile: ca.caFile,
      upstreamProxy: { url: `https://build:proxy-word@localhost:${proxy.port}`, except: [] },
    },
    repo: {
      url: "http://git.test/repo.git",
      settings: { sandbox: { network: { allowedDomains: ["site.test"] } } },
    },
    script: steps(bash("curl -fsS $(sed s/registry=// ~/.npmrc) > got.txt; env")),
  });
  const git = await startGitHttpServer(rig.git);
  onTestFinished(git.close);
  sites["git.test:80"] = Number(new URL(git.url).port);

  const task = await rig.submit();
  expect(await task.delivered()).toMatchObject({ "got.txt": "served" });
  expect(proxy.asked).toContain("POST http://git.test/repo.git/git-receive-pack");
  expect(await (await fetch("https://site.test/")).text()).toBe("served");
  expect(proxy.asked.filter((line) => line === "CONNECT site.test:443")).toHaveLength(2);
  expect(JSON.stringify([await task.events(), rig.warnings])).not.toContain("proxy-word");
  await expect
    .poll(async () => (await rig.store.workers.alive())[0]?.registries)
    .toEqual([{ host: "site.test", port: 443, private: false, tools: ["npm"], entry: "site.test" }]);
});

test("a CA file is taken as people save it, and one that is no use is named", async () => {
  using other = createPrivateCa([]);
  const pem = await readFile(other.caFile, "utf8");
  const file = join(other.caFile, "../saved");
  await expect(trustCertificates(file)).rejects.toThrow(
    `NIGHTJAR_CA_FILE names ${file}, which cannot be read`,
  );
  for (const content of ["", other.server.key, pem.replace(/\n..../, "\n")]) {
    await writeFile(file, content);
    await expect(trustCertificates(file)).rejects.toThrow("is not a PEM file of certificates");
  }
  const windows = `\uFEFFOur CA\n${pem}`.replaceAll("\n", "\r\n");
  for (const content of [windows, Buffer.from(windows, "utf16le"), new X509Certificate(pem).raw]) {
    await writeFile(file, content);
    await trustCertificates(file);
    expect((await sandboxCertificates()).extraCas.split(pem)).toHaveLength(2);
  }
});

test("bytes are reported while they move, ever more rarely, and not while they rest", () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const reports: number[] = [];
  const meter = new TrafficMeter(([count]) => reports.push(count?.receivedBytes ?? 0));
  for (let second = 0; second < 3600; second++) {
    meter.add({ host: "site.test", port: 443 }, "receivedBytes", 1);
    vi.advanceTimersByTime(1000);
  }
  vi.advanceTimersByTime(3_600_000);
  expect(reports).toEqual([...Array(120).fill(5), ...Array(50).fill(60)]);
});
