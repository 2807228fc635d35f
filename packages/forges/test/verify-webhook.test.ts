import { createHmac } from "node:crypto";
import { describe, expect, test } from "vitest";
import { verifyWebhook } from "../src/index.ts";

const SIGNATURE = "add853b103fbcc936a194f9eb15e29c4ff08af6e47d5d1bca4f20218e31e4fff";
const rawBody = Buffer.from("{}");
const failure = (kind: string): Error => expect.objectContaining({ kind });

describe.each([
  ["github", "x-hub-signature-256", `sha256=${SIGNATURE}`, "x-github-event", "x-github-delivery"],
  ["gitlab", "x-gitlab-token", "k", "x-gitlab-event", "idempotency-key"],
  ["gitea", "x-gitea-signature", SIGNATURE, "x-gitea-event-type", "x-gitea-delivery"],
  ["gitea", "x-forgejo-signature", SIGNATURE, "x-forgejo-event-type", "x-forgejo-delivery"],
] as const)("%s by %s", (type, proofHeader, proof, eventHeader, idHeader) => {
  const headers = { [proofHeader]: proof, [eventHeader]: "push", [idHeader]: "7" };

  test("gives the delivery, whose id is its body's hash if it has none", () => {
    expect(verifyWebhook(type, "k", { headers, rawBody })).toEqual({ id: "7", event: "push", payload: {} });
    expect(verifyWebhook(type, "k", { headers: { ...headers, [idHeader]: undefined }, rawBody }).id).toMatch(
      /^44136fa3/,
    );
  });

  test("refuses another secret, and a missing or cut proof", () => {
    expect(() => verifyWebhook(type, "other", { headers, rawBody })).toThrow(failure("auth"));
    for (const wrong of [undefined, "", proof.slice(0, -1), [proof, proof]])
      expect(() =>
        verifyWebhook(type, "k", { headers: { ...headers, [proofHeader]: wrong }, rawBody }),
      ).toThrow(failure("auth"));
  });
});

test("a signature covers the very bytes", () => {
  const headers = { "x-gitea-signature": SIGNATURE, "x-gitea-event-type": "push" };
  expect(() => verifyWebhook("gitea", "k", { headers, rawBody: Buffer.from("{ }") })).toThrow(
    failure("auth"),
  );
});

test("an empty secret proves nothing", () => {
  expect(() => verifyWebhook("gitlab", "", { headers: { "x-gitlab-event": "Push Hook" }, rawBody })).toThrow(
    failure("auth"),
  );
});

test("a form's payload is read, and other text is refused", () => {
  const verify = (body: string): unknown => {
    const signature = `sha256=${createHmac("sha256", "k").update(body).digest("hex")}`;
    const headers = { "x-hub-signature-256": signature, "x-github-event": "ping" };
    return verifyWebhook("github", "k", { headers, rawBody: Buffer.from(body) }).payload;
  };
  expect(verify("payload=%7B%22zen%22%3A%22a+b%22%7D")).toEqual({ zen: "a b" });
  expect(() => verify("zen")).toThrow(failure("invalid"));
});
