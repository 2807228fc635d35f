import { ForgeType, type RepoForge, Triggers, type UpdateForgeRequest } from "@nightjar/protocol";
import type { FormValues } from "../lib/form-values.ts";

/** Undefined keeps the saved token or key. */
function authOf(values: FormValues, saved: RepoForge["auth"]): UpdateForgeRequest["auth"] {
  const type = values.raw("authType");
  if (type !== "token" && type !== "githubApp") return { type: "gitToken" };
  const secret = values.text(type === "token" ? "auth.token" : "auth.privateKey");
  if (type === "token") return secret || saved.type !== type ? { type, token: secret ?? "" } : undefined;
  const app = { appId: values.raw("auth.appId"), installationId: values.number("auth.installationId") };
  const isSame =
    saved.type === type && saved.appId === app.appId && saved.installationId === app.installationId;
  return secret || !isSame ? { type, ...app, privateKey: secret ?? "" } : undefined;
}

export function forgeChanges(values: FormValues, saved: RepoForge): UpdateForgeRequest {
  const type = ForgeType.safeParse(values.raw("type")).data;
  if (!type) return { type: null, auth: { type: "gitToken" } };
  return {
    type,
    apiUrl: values.text("apiUrl") ?? null,
    auth: authOf(values, saved.auth),
    triggers: Triggers.parse(values.raw("triggers")),
    label: values.text("label"),
    mention: values.text("mention"),
    maxFollowUps: values.number("maxFollowUps"),
  };
}
