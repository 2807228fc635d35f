import { posix } from "node:path";
import { unescape as percentDecode } from "node:querystring";
import { text } from "node:stream/consumers";
import { SECRET_PLACEHOLDER } from "@nightjar/protocol";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { MAX_BATCH_BYTES } from "../../src/proxy/reads.ts";
import { type ScopedSecret, secretsFor, staysPut } from "../../src/proxy/scope.ts";
import { ask, egressTo, secure, serveTls } from "./support.ts";

const FETCH = { "content-type": "application/x-git-upload-pack-request" };
const BATCH = {
  method: "POST",
  path: "/team/lib.git/info/lfs/objects/batch",
  headers: { "content-type": "application/vnd.git-lfs+json; charset=utf-8" },
};
const DOWNLOAD = '{"operation":"download","objects":[{"oid":"ab","size":1}]}';

function secret(name: string, more: Partial<ScopedSecret> = {}): ScopedSecret {
  return { name, value: `value-of-${name}`, header: "Authorization", scheme: "Bearer", ...more };
}
const LIB = secret("LIB", {
  path: "/team/lib",
  scheme: "Basic",
  username: "a-long-name-for-a-bot",
  readOnly: true,
});
const LOGIN = `Basic ${btoa(`${LIB.username}:${LIB.value}`)}`;

async function site(secrets: ScopedSecret[], decision: "allow" | "deny" | "unlisted" = "unlisted") {
  const seen: { authorization?: string; body: string }[] = [];
  const port = await serveTls(async (request, response) => {
    seen.push({ authorization: request.headers.authorization, body: await text(request) });
    response.setHeader("set-cookie", "session=1").end(`${LIB.username} ${LIB.value} ${LOGIN}`);
  });
  const { open, refusals } = egressTo(
    { "site.test:443": port },
    { secrets: { attachedTo: () => secrets, rule: () => ({ decision, reason: "Ruled." }) } },
  );
  const send = async (options: Parameters<typeof ask>[1], body?: string) =>
    ask(await secure(await open("site.test", 443)), options, body);
  return { seen, send, refusals };
}

describe("a secret with a path", () => {
  const all = [
    LIB,
    secret("TEAM", { path: "/team" }),
    secret("SCOPE", { path: "/npm/@team" }),
    secret("PROJECT", { path: "/projects/team%2Flib" }),
    secret("GATE", { path: "/team/lib/gated", header: "X-Gate" }),
  ];

  test.each([
    ["/team/lib", "LIB"],
    ["/team/lib.git/info/refs", "LIB"],
    ["/%74eam/lib/", "LIB"],
    ["/team/library", "TEAM"],
    ["/team/lib%2Fother", "TEAM"],
    ["/team/lib/gated/a", "LIB,GATE"],
    ["/npm/@team%2fpackage", "SCOPE"],
    ["/npm/%40team/package/-/package.tgz", "SCOPE"],
    ["/projects/team%2flib/packages", "PROJECT"],
    ...["/", "/teams", "//team", "/team%2Flib", "/npm/@teams%2fa", "/projects/team/lib"].map((path) => [
      path,
      "",
    ]),
  ])("for %s is: %s", (path, names) => {
    expect(String(secretsFor(all, path).map(({ name }) => name))).toBe(names);
  });

  test("goes with no path that a server could resolve to outside it", () => {
    const parts = ["/", "\\", ".", "..", "%2e", "%2E", "%252e", "%2f", "%5c", "%25", "2e", ";", "a"];
    const property = fc.property(fc.array(fc.constantFrom(...parts), { maxLength: 8 }), (rest) => {
      const path = `/team/lib${rest.join("")}`;
      if (secretsFor([LIB], path).length === 0 || !staysPut(path, true)) return;
      for (const form of [path, percentDecode(path), percentDecode(percentDecode(percentDecode(path)))]) {
        const resolved = posix.normalize(form.replaceAll("\\", "/").replace(/;[^/]*/g, ""));
        expect(resolved).toMatch(/^\/team\/lib(\/|$)/);
      }
    });
    fc.assert(property, { seed: 1, numRuns: 3000 });
  });

  test("is sent there alone, opens no session, and is masked on the whole host", async () => {
    const { send, seen } = await site([LIB]);
    const inside = await send({ path: "/team/lib/a", headers: { authorization: "Bearer mine" } });
    const outside = await send({ method: "POST", path: "/other", headers: { authorization: "Bearer mine" } });
    await send({ path: "/other", headers: { authorization: `Bearer ${SECRET_PLACEHOLDER}` } });
    for (const path of [
      "/team/lib/../other",
      "/team/lib/%25252e%25252e/other",
      "/team/lib/%c0%ae%c0%ae/other",
    ])
      expect((await send({ path })).status).toBe(403);

    expect(seen.map(({ authorization }) => authorization)).toEqual([LOGIN, "Bearer mine", undefined]);
    expect([inside.headers["set-cookie"], outside.headers["set-cookie"]]).toEqual([undefined, ["session=1"]]);
    expect(inside.body).toMatch(/^a-long-name-for-a-bot \*+ Basic \*+=*$/);
    expect(outside.body).toBe(inside.body);
  });
});

describe("a read-only secret", () => {
  const fetch = { method: "POST", path: "/team/lib.git/git-upload-pack", headers: FETCH };

  test("goes with a fetch and an LFS download unasked, unless a rule denies them", async () => {
    const { send, seen } = await site([LIB]);
    await send(fetch, "0000");
    await send(BATCH, DOWNLOAD);
    const chunked = { ...BATCH, headers: { ...BATCH.headers, "transfer-encoding": "chunked" } };
    await send(chunked, `{"operation":"upload",${DOWNLOAD.slice(1, -1)},"Operation":"upload"}`);
    expect(seen).toEqual(["0000", DOWNLOAD, DOWNLOAD].map((body) => ({ authorization: LOGIN, body })));
    expect((await (await site([LIB], "deny")).send(fetch, "0000")).status).toBe(403);
  });

  test("goes with no write, though a rule allows it and a wider secret could", async () => {
    const { send, seen, refusals } = await site([secret("WIDE"), LIB], "allow");
    const writes: [Parameters<typeof send>[0], string | undefined, string][] = [
      [{ path: "/team/lib.git/info/refs?service=git-receive-pack" }, undefined, "this is a push"],
      [{ method: "POST", path: "/team/lib.git/git-receive-pack" }, "0000", "this is a push"],
      [{ method: "PUT", path: "/team/lib/a" }, "a", "PUT /team/lib/a could write"],
      [{ path: "/team/lib?_method=DELETE" }, undefined, "DELETE /team/lib could write"],
      [{ path: "/team/lib", headers: { "content-length": 1 } }, "a", "could write"],
      [{ ...fetch, headers: { "content-type": "application/json" } }, "{}", "could write"],
      [{ ...fetch, headers: { ...FETCH, "x-http-method-override": "PUT" } }, "0000", "could write"],
      [{ ...fetch, path: "/team/lib/issues?/git-upload-pack" }, "0000", "could write"],
      [{ ...fetch, path: "/team/lib/issues;/git-upload-pack" }, "0000", "could write"],
      [BATCH, DOWNLOAD.replace("download", "upload"), "not a download"],
      [BATCH, "{", "not a download"],
      [BATCH, DOWNLOAD + " ".repeat(MAX_BATCH_BYTES), "over 256 KiB"],
    ];
    for (const [options, body, why] of writes) {
      const reply = await send(options, body);
      expect([reply.status, reply.body]).toEqual([403, expect.stringContaining("LIB is read-only")]);
      expect(refusals().at(-1)).toMatchObject({ outcome: "blocked", reason: expect.stringContaining(why) });
    }
    expect(seen).toEqual([]);
  });
});
