import * as fc from "fast-check";
import { expect, test } from "vitest";
import { type Policy, requestRule, settingsProblems } from "../src/index.ts";
import { layered, policyOf } from "./support.ts";

const post = (policy: Policy, path: string, port = 443): string =>
  policy.judgeRequest("api.test", port, { method: "POST", path }).decision;

test.each([
  ["POST api.test", "/any", 443, "allow"],
  ["post API.test/v1/*", "/v1/a/b", 443, "allow"],
  ["* *.test/v1/*/issues", "/v1/@scope%2Fname/issues", 443, "allow"],
  ["POST api.test:8443/a", "/a", 8443, "allow"],
  ["POST api.test", "/a", 8443, "unlisted"],
  ["POST api.test", "/a", 80, "unlisted"],
  ["PUT api.test", "/a", 443, "unlisted"],
  ["POST pi.test", "/a", 443, "unlisted"],
  ["POST api.test/", "/a", 443, "unlisted"],
  ["POST api.test/v1/*", "/v10/a", 443, "unlisted"],
  ["POST api.test/v1/*/issues", "/v1/a/delete#/issues", 443, "unlisted"],
])("the allow Http(%s) with %s on port %i: %s", async (specifier, path, port, decision) => {
  expect(post(await policyOf({ allow: [`Http(${specifier})`] }), path, port)).toBe(decision);
});

test.each(["..", "%2e%2E", ".%2e", "%252e%252e", "..;x", "a\\..\\..", "a%2f..%2f..", "%c0%ae%c0%ae"])(
  "the segment %s neither widens an allow nor dodges a deny",
  async (segment) => {
    const allow = ["Http(POST api.test/v1/*)"];
    const path = `/v1/${segment}/admin`;
    expect(post(await policyOf({ allow }), path)).toBe("unlisted");
    expect(post(await policyOf({ allow, deny: ["Http(* api.test/admin)"] }), path)).toBe("deny");
  },
);

test("a deny holds for every spelling of its path and on every port", async () => {
  const policy = await policyOf({ allow: ["Http(POST api.test)"], deny: ["Http(POST api.test/admin)"] });
  const paths = ["/admin/", "//admin", "/%61dmin", "/ADMIN", "/./admin", "/admin;a", "/admin%3Fa", "/admins"];
  expect(paths.filter((path) => post(policy, path) !== "deny")).toEqual(["/admins"]);
  expect(post(policy, "/admin", 8443)).toBe("deny");
});

test("ask beats allow and names its rule, and untrusted files allow nothing", async () => {
  const files = { permissions: { allow: ["Http(POST api.test)"], ask: ["Http(* api.test/a)"] } };
  const trusted = await layered({ files, trusted: true });
  expect(trusted.judgeRequest("api.test", 443, { method: "POST", path: "/a" })).toMatchObject({
    decision: "unlisted",
    rule: { text: "Http(* api.test/a)", layer: "files" },
  });
  expect([post(trusted, "/b"), post(await layered({ files }), "/b")]).toEqual(["allow", "unlisted"]);
});

test("no wide rule allows a request, but one denies it", async () => {
  const allow = ["*", "Http", "Http(*)", "Bash", "WebFetch(domain:api.test)"];
  expect(post(await policyOf({ allow }), "/a")).toBe("unlisted");
  expect(post(await policyOf({ deny: ["Http"] }), "/a")).toBe("deny");
});

test("an approval's rule can be saved, and covers its own request alone", async () => {
  const part = fc.oneof(fc.string(), fc.constantFrom("*", "\\*", "..", "%2f", "é", ")", " "));
  const paths = fc.array(part, { maxLength: 4 }).map((parts) => `/${parts.join("/").replaceAll("?", "")}`);
  const hosts = fc.constantFrom("api.test", "::1", "127.0.0.1");
  const property = fc.asyncProperty(
    hosts,
    fc.constantFrom(443, 80, 8443),
    paths,
    async (host, port, path) => {
      const allow = [requestRule(host, port, { method: "POST", path })];
      expect(settingsProblems({ permissions: { allow } })).toEqual([]);
      const policy = await policyOf({ allow });
      const decisions = [path, `${path}x`].map(
        (each) => policy.judgeRequest(host, port, { method: "POST", path: each }).decision,
      );
      expect(decisions).toEqual(["allow", "unlisted"]);
    },
  );
  await fc.assert(property, { seed: 7470, numRuns: 300 });
});
