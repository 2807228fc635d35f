import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parseEnv } from "node:util";
import { ATTACHMENT_LIMITS } from "@nightjar/protocol";
import { type Deployment, startDeployment } from "@nightjar/testing/deployment";
import { inOwnNamespaces } from "@nightjar/testing/namespaces";
import { requires } from "@nightjar/testing/requirements";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import which from "which";
import { hasChromium, launchBrowser, openPage } from "../support/browser.ts";
import { ADMIN } from "../support/service.ts";
import { TaskPage } from "../support/task-page.ts";
import { DEPLOY_DIR, type Nginx, ORIGIN, startNginx } from "./nginx.ts";

const WEBSOCKET = {
  ...{ connection: "upgrade", upgrade: "websocket", "sec-websocket-version": "13" },
  "sec-websocket-key": randomBytes(16).toString("base64"),
};

function behindNginx(): void {
  const parts = new AsyncDisposableStack();
  let service: Deployment;
  let nginx: Nginx;
  let setCookie = "";
  const signedIn = (origin = ORIGIN) => ({ cookie: setCookie.split(";")[0], origin });

  beforeAll(async () => {
    const { NIGHTJAR_PUBLIC_URL, NIGHTJAR_TRUSTED_PROXIES } = parseEnv(
      readFileSync(join(DEPLOY_DIR, "nightjar.env"), "utf8"),
    );
    const env = { NIGHTJAR_PUBLIC_URL, NIGHTJAR_TRUSTED_PROXIES, NIGHTJAR_PORT: "7470" };
    service = parts.use(await startDeployment({ script: () => ({}), files: { "README.md": "" }, env }));
    nginx = parts.use(await startNginx(service.stack.folder));
    const token = service.api.firstAdminLink?.split(`${ORIGIN}/welcome#token=`)[1];
    const { headers } = await nginx.send("/auth/first-admin", {
      body: { ...ADMIN, token },
      headers: { origin: ORIGIN },
    });
    setCookie = headers["set-cookie"]?.[0] ?? "";
  });
  afterAll(() => parts.disposeAsync());

  test("plain HTTP leads to HTTPS, and the session's cookie is for that alone", async () => {
    const plain = await fetch(`${ORIGIN.replace("https", "http")}/tasks?status=waiting`, {
      redirect: "manual",
    });
    expect(plain.headers.get("location")).toBe(`${ORIGIN}/tasks?status=waiting`);
    expect(setCookie).toMatch(/^__Secure-.*; HttpOnly; Secure/);
    const { status, headers } = await nginx.send("/tasks", { headers: signedIn() });
    expect([status, headers["strict-transport-security"]]).toEqual([200, expect.stringContaining("max-age")]);
  });

  test.each(["https://other.example.com", "http://nightjar.example.com", `${ORIGIN}:8443`])(
    "a page of %s can neither write nor open a websocket",
    async (origin) => {
      const headers = signedIn(origin);
      const write = await nginx.send("/tasks", {
        headers,
        body: { repoId: service.repo.id, prompt: "Write" },
      });
      const socket = await nginx.send("/socket/?EIO=4&transport=websocket", {
        headers: { ...headers, ...WEBSOCKET },
      });
      for (const answer of [write, socket])
        expect(answer).toMatchObject({ status: 403, text: expect.stringContaining("Origin header") });
    },
  );

  test("the largest upload passes, and a larger one meets Nightjar's own refusal", async () => {
    const { uploadBytes } = ATTACHMENT_LIMITS;
    const upload = (bytes: number) =>
      nginx.send("/uploads", { headers: signedIn(), body: Buffer.alloc(bytes, "a") });
    expect(JSON.parse((await upload(uploadBytes)).text)).toMatchObject({ sizeBytes: uploadBytes });
    expect(await upload(uploadBytes + 1)).toMatchObject({
      status: 413,
      headers: { "content-type": expect.stringContaining("problem+json") },
    });
  });

  test("sign-in limits and the audit log go by the client's address, whatever it claims", async () => {
    const signIn = async (from: string, password: string, claimed: string) => {
      const headers = { origin: ORIGIN, "x-forwarded-for": claimed };
      return (await nginx.send("/auth/sign-in", { from, headers, body: { email: ADMIN.email, password } }))
        .status;
    };
    for (let attempt = 1; attempt <= 10; attempt++)
      expect(await signIn("127.0.0.2", "not the password", `192.0.2.${attempt}`)).toBe(401);
    expect(await signIn("127.0.0.2", ADMIN.password, "192.0.2.99")).toBe(429);
    expect(await signIn("127.0.0.3", ADMIN.password, "127.0.0.2")).toBe(200);
    const { items } = await service.client.insights.listAudit({ action: "failSignIn" });
    const addresses = items.map(({ changes }) => changes.find(({ field }) => field === "address")?.to);
    expect(new Set(addresses)).toEqual(new Set(["127.0.0.2"]));
  });

  test.runIf(hasChromium)("a browser signs in, and follows a task over the websocket", async () => {
    const { client, repo } = service;
    const { id } = await client.createTask({ repoId: repo.id, prompt: "Wait for a worker" });
    // Playwright's ignoreHTTPSErrors does not reach the service worker.
    const browser = await launchBrowser(["--ignore-certificate-errors"]);
    parts.defer(() => browser.close());
    const page = await openPage(browser, { baseURL: ORIGIN });
    await page.goto(`/tasks/${id}`);
    await page.getByLabel("Email").fill(ADMIN.email);
    await page.getByLabel("Password", { exact: true }).fill(ADMIN.password);
    await page.getByRole("button", { name: "Sign in", exact: true }).click();
    const task = new TaskPage(page);
    await task.untilStatus("Queued");
    await client.cancelTask(id);
    await task.untilStatus("Cancelled");
  });
}

inOwnNamespaces(import.meta.filename, () => {
  describe.runIf(requires("nginx", which.sync("nginx", { nothrow: true }) !== null))(
    "behind deploy/nginx.conf",
    behindNginx,
  );
});
