import { expect, test } from "vitest";
import { createPolicy, hostEntry, type Policy, type PolicyLayer } from "../src/index.ts";
import { layered, policyOf } from "./support.ts";

function listing(
  allowedDomains: string[],
  name: PolicyLayer["name"] = "repo",
  deniedDomains: string[] = [],
): Promise<Policy> {
  const settings = { sandbox: { network: { allowedDomains, deniedDomains } } };
  return createPolicy([{ name, settings, mayLoosen: name !== "files" }]);
}

test("a wildcard covers subdomains on label boundaries, and not the bare domain", async () => {
  const policy = await listing(["*.pkg.test"]);
  const hosts = [
    "pkg.test",
    "a.pkg.test",
    "a.b.pkg.test",
    "A.PKG.test.",
    "xpkg.test",
    "a.pkg.test.other.test",
  ];
  const allowed = hosts.filter((host) => policy.judgeHost(host, 443).decision === "allow");
  expect(allowed).toEqual(["a.pkg.test", "a.b.pkg.test", "A.PKG.test."]);
});

test("an allowed host is reachable on 80 and 443 only, unless a port is listed", async () => {
  const policy = await listing(["pkg.test", "db.test:5432"]);
  const open = (host: string): number[] =>
    [22, 80, 443, 5432].filter((port) => policy.judgeHost(host, port).decision === "allow");
  expect([open("pkg.test"), open("db.test")]).toEqual([[80, 443], [5432]]);
  expect(policy.judgeHost("pkg.test", 22)).toMatchObject({
    decision: "unlisted",
    reason: "pkg.test:22 is not an allowed host.",
  });
});

test("a denied host wins, on every port", async () => {
  const policy = await listing(["*.pkg.test", "bad.pkg.test:8080"], "repo", ["bad.pkg.test"]);
  expect([443, 8080].map((port) => policy.judgeHost("bad.pkg.test", port).decision)).toEqual([
    "deny",
    "deny",
  ]);
});

test.each([
  ["server", "mirror.test:443", "allow", true],
  ["repo", "mirror.test:443", "allow", true],
  ["repo", "mirror.test", "allow", false],
  ["repo", "*.test:443", "allow", false],
  ["task", "mirror.test:443", "allow", false],
  ["files", "mirror.test:443", "unlisted", false],
] as const)(
  "only an admin's exact host and port may be private: %s %s",
  async (layer, entry, decision, allowPrivate) => {
    expect((await listing([entry], layer)).judgeHost("mirror.test", 443)).toMatchObject({
      decision,
      allowPrivate,
    });
  },
);

test("WebFetch rules feed the host lists, and judge a fetch", async () => {
  const policy = await policyOf({
    allow: ["WebFetch(domain:docs.*)", "WebFetch(domain:bücher.test)"],
    ask: ["WebFetch(domain:docs.test)"],
    deny: ["WebFetch(domain:*.bad.test)"],
  });
  const hosts = ["docs.test", "docs.a.test", "xn--bcher-kva.test", "a.bad.test"];
  expect(hosts.map((host) => policy.judgeHost(host, 443).decision)).toEqual([
    "allow",
    "unlisted",
    "allow",
    "deny",
  ]);
  const fetches = hosts.map((host) =>
    policy.judge({ kind: "fetch", tool: "WebFetch", host, port: 443 }, "default"),
  );
  expect(fetches.map(({ decision }) => decision)).toEqual(["ask", "allow", "allow", "deny"]);
});

test("under its own strict list, an untrusted repo's hosts can be asked for in any spelling", async () => {
  const policy = await layered({
    files: {
      permissions: { allow: ["WebFetch(domain:docs.test)"] },
      sandbox: { network: { allowedDomains: ["pkg.test"], strictAllowlist: true } },
    },
  });
  const decisions = ["pkg.test", "docs.test", "other.test"].map(
    (host) => policy.judgeHost(host, 443).decision,
  );
  expect(decisions).toEqual(["unlisted", "unlisted", "deny"]);
});

test.each([
  ["pkg.test", 443, false, "pkg.test"],
  ["pkg.test", 443, true, "pkg.test:443"],
  ["pkg.test", 8443, false, "pkg.test:8443"],
  ["127.0.0.1", 4873, true, "127.0.0.1:4873"],
  ["::1", 80, true, "[::1]:80"],
  ["2001:db8::1", 80, false, "[2001:db8::1]"],
])("an approval of %s port %i saves an entry that allows it", async (host, port, isPrivate, entry) => {
  expect(hostEntry({ host, port, private: isPrivate })).toBe(entry);
  expect((await listing([entry])).judgeHost(host, port).decision).toBe("allow");
});
