import type { Me } from "@nightjar/protocol";
import { NightjarClient } from "@nightjar/sdk";
import { type Claims, startIdentityProvider } from "@nightjar/testing/oidc";
import { afterAll, expect, test } from "vitest";
import { ADMIN, createInstallation, signInAs, storedRows, TOKEN } from "./harness.ts";

const stack = new AsyncDisposableStack();
afterAll(() => stack.disposeAsync());
const provider = stack.use(await startIdentityProvider());
const installation = stack.use(await createInstallation());
const oidc = { ...provider.settings, verifiedDomains: ["vouched.example.test"] };
const api = await installation.addApi({ settings: { oidc } });
provider.serve(api.url);
const { people } = new NightjarClient({ baseUrl: api.url, token: TOKEN });
const teams = [{ teamId: (await people.listTeams()).items[0]?.id ?? "", role: "viewer" as const }];

/** Follows redirects and keeps cookies. */
class Browser {
  readonly #cookies = new Map<string, string>();

  async step(url: string): Promise<URL> {
    const response = await fetch(url, { redirect: "manual", headers: { cookie: this.#cookie() } });
    for (const cookie of response.headers.getSetCookie())
      this.#cookies.set(cookie.split("=")[0] ?? "", cookie.split(";")[0] ?? "");
    const location = response.headers.get("location");
    if (location === null) throw new Error(`${url} answered ${response.status}: ${await response.text()}`);
    return new URL(location, url);
  }

  /** Resolves with the address to which the provider sends it back. */
  async atProvider(visitor: Claims | null, start = people.ssoUrl("/inbox")): Promise<URL> {
    provider.visitor = visitor;
    let url = start.startsWith(api.url) ? await this.step(start) : new URL(start);
    while (url.origin !== api.url) url = await this.step(url.href);
    return url;
  }

  /** The page that it lands on, and who it is then. */
  async comeBack(callback: URL): Promise<[string, Me | null]> {
    const page = await this.step(callback.href);
    const me = await api.call<Me>("GET me", undefined, { cookie: this.#cookie() });
    return [page.href.replace(api.url, ""), me.status === 200 ? me.body : null];
  }

  #cookie(): string {
    return [...this.#cookies.values()].join("; ");
  }
}

async function signIn(visitor: Claims | null, next = "/inbox"): Promise<[string, Me | null]> {
  const browser = new Browser();
  return browser.comeBack(await browser.atProvider(visitor, people.ssoUrl(next)));
}

function verified(sub: string): Required<Claims> {
  return { sub, email: `${sub}@example.test`, email_verified: true, name: "Viewer" };
}

async function invited(sub: string): Promise<Required<Claims>> {
  await people.invite({ email: verified(sub).email, teams });
  return verified(sub);
}

async function actionsOf(targetId: string): Promise<string[]> {
  const entries = await api.store.db.auditEntry.findMany({ where: { targetId }, orderBy: { id: "asc" } });
  return entries.map(({ action }) => action);
}

test("an invited person joins with the invitation's teams, and is known by their subject from then on", async () => {
  const visitor = await invited("new");
  const [page, me] = await signIn({ ...visitor, email: "NEW@example.test" });
  expect([page, me]).toMatchObject(["/inbox", { name: "Viewer", email: visitor.email, role: "viewer" }]);
  expect((await people.listInvitations()).items).toEqual([]);
  expect(await signIn({ ...visitor, email: "renamed@example.test" })).toEqual(["/inbox", me]);
  expect(await actionsOf(me?.id ?? "")).toEqual(["joinWithSso", "signInWithSso"]);
  expect(await api.store.db.account.findMany({ where: { userId: me?.id ?? "" } })).toMatchObject([
    { accessToken: null, idToken: null, refreshToken: null, password: null },
  ]);
  expect([await storedRows(api), ...api.logLines].join()).not.toContain(oidc.clientSecret);
  expect((await api.call("GET auth/state", undefined, {})).body).toMatchObject({ sso: "Example ID" });
});

test("nobody comes in uninvited, on an expired invitation, or after being removed", async () => {
  const refused = ["/sign-in?sso=uninvited", null];
  expect(await signIn(verified("stranger"))).toEqual(refused);
  const late = await invited("late");
  await api.store.db.invitation.update({ where: { email: late.email }, data: { expiresAt: new Date(0) } });
  expect(await signIn(late)).toEqual(refused);
  const leaver = await invited("leaver");
  await people.removePerson((await signIn(leaver))[1]?.id ?? "");
  expect(await signIn(leaver)).toEqual(refused);
  expect(await signIn(null)).toEqual(["/sign-in?sso=declined", null]);
});

test("a verified email links a password's account once, and the password still works", async () => {
  const me = (await api.call<Me>("GET me", undefined, await signInAs(api, "admin"))).body;
  const email = me.email ?? "";
  for (const email_verified of [false, undefined])
    expect(await signIn({ sub: "unsure", email, email_verified })).toEqual(["/sign-in?sso=unverified", null]);
  expect(await signIn({ sub: "owner", email, email_verified: true })).toEqual(["/inbox", me]);
  expect(await signIn({ sub: "heir", email, email_verified: true })).toEqual([
    "/sign-in?sso=otherIdentity",
    null,
  ]);
  expect((await api.call("POST auth/sign-in", { email, password: ADMIN.password }, {})).status).toBe(200);
  expect(await actionsOf(me.id ?? "")).toEqual([
    ...["signIn", "failSignIn", "failSignIn", "linkSso", "failSignIn", "signIn"],
  ]);
});

test("a named domain stands in for a provider's silence, and never for its no", async () => {
  const visitor = { sub: "silent", email: "silent@vouched.example.test" };
  await people.invite({ email: visitor.email, teams });
  for (const claims of [{ ...visitor, email_verified: false }, { sub: visitor.sub }])
    expect(await signIn(claims)).toEqual(["/sign-in?sso=unverified", null]);
  expect(await signIn(visitor)).toMatchObject(["/inbox", { name: "silent" }]);
});

test("the way back works once, in the browser that set out, on any API", async () => {
  const [own, stale] = [new Browser(), ["/sign-in?sso=stale", null]];
  const callback = await own.atProvider(await invited("careful"));
  expect(await new Browser().comeBack(callback)).toEqual(stale);
  for (const search of ["", `?code=${callback.searchParams.get("code")}&state=made-up`])
    expect(await own.comeBack(new URL(callback.pathname + search, callback))).toEqual(stale);
  const other = await installation.addApi({ settings: { oidc, publicUrl: api.url } });
  const viaOther = new URL(callback.pathname + callback.search, other.url);
  expect(await own.comeBack(viaOther)).toMatchObject(["/inbox", { email: "careful@example.test" }]);
  expect((await own.comeBack(callback))[0]).toBe(stale[0]);
});

test.each([
  ["code_challenge", "A".repeat(43)],
  ["nonce", "another"],
])("a code that was issued for another %s signs nobody in", async (name, value) => {
  const browser = new Browser();
  const request = await browser.step(people.ssoUrl());
  expect(request.searchParams.get("code_challenge_method")).toBe("S256");
  request.searchParams.set(name, value);
  const callback = await browser.atProvider(await invited(name), request.href);
  expect(callback.searchParams.has("code")).toBe(true);
  expect(await browser.comeBack(callback)).toEqual(["/sign-in?sso=failed", null]);
});

test("it returns only to a page of this site", async () => {
  const visitor = await invited("wanderer");
  for (const next of ["//other.example.test/", "/api/v1/me"])
    expect((await signIn(visitor, next))[0]).toBe("/");
});

test("while the provider is down it says so, and passwords work", async () => {
  const gone = await startIdentityProvider();
  await gone[Symbol.asyncDispose]();
  const node = await installation.addApi({ settings: { oidc: gone.settings } });
  expect((await node.call("GET auth/sso/start", undefined, {})).headers.location).toBe("/sign-in?sso=failed");
  expect((await node.call("GET me", undefined, await signInAs(node, "member"))).status).toBe(200);
});
