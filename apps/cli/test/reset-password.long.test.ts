import { expect, test } from "vitest";
import { refusal, stackForTest } from "./support.ts";

test("a reset gives a new password, and ends the old one and its sessions", async () => {
  const stack = await stackForTest({ parts: ["api"] });
  const post = (path: string, body: object) =>
    fetch(`${stack.url}/api/v1/auth/${path}`, {
      method: "POST",
      headers: { "content-type": "application/json", origin: stack.url },
      body: JSON.stringify(body),
    });
  const account = { email: "admin@example.com", password: "soon forgotten" };
  const token = stack.processes[0]?.firstAdminLink?.split("#token=")[1];
  const created = await post("first-admin", { ...account, name: "Admin", token });
  const cookie = created.headers
    .getSetCookie()
    .map((line) => line.split(";")[0])
    .join("; ");
  const sessionStatus = async () =>
    (await fetch(`${stack.url}/api/v1/tasks`, { headers: { cookie } })).status;

  expect(await stack.run(["reset-password", "other@example.com"])).toMatchObject(
    refusal(/No account has the email "other@example.com"\. Admins: admin@example.com\./),
  );
  expect(await sessionStatus()).toBe(200);

  const { code, output } = await stack.run(["reset-password", " Admin@Example.com"]);
  expect(code).toBe(0);
  const password = /^[\w-]{20}$/m.exec(output)?.[0];
  expect(await sessionStatus()).toBe(401);
  expect((await post("sign-in", account)).status).toBe(401);
  expect((await post("sign-in", { ...account, password })).ok).toBe(true);
});
