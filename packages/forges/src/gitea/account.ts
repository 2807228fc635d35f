import { Api } from "gitea-js";
import { z } from "zod";
import { ForgeError } from "../contract.ts";
import type { AccountDriver } from "../driver.ts";
import { isKind, orNull } from "../errors.ts";
import { isSameName } from "../happenings.ts";
import { Text } from "../shapes.ts";
import type { Transport } from "../transport.ts";
import { type GiteaClient, one } from "./client.ts";

const User = z.object({ login: z.string(), full_name: Text, email: Text });
const Repo = z.object({
  archived: z.boolean(),
  has_pull_requests: z.boolean(),
  permissions: z.object({ admin: z.boolean(), push: z.boolean() }),
});
const Permission = z.object({ permission: z.string() });
const NEEDS_ADMIN = "must be an administrator of an organisation's repo to learn who else may write to it";

export function giteaAccount(
  { api, repos, owner, repo, token }: GiteaClient,
  transport: Transport,
): AccountDriver {
  const assignees = async (): Promise<(login: string) => boolean> => {
    const users = await one(z.array(User), repos.repoGetAssignees(owner, repo));
    return (login) => users.some((user) => isSameName(user.login, login));
  };

  return {
    whoAmI: async () => (await one(User, api.user.userGetCurrent())).login,
    async missingAccess() {
      const { archived, has_pull_requests, permissions } = await one(Repo, repos.repoGet(owner, repo));
      if (archived) return "it is archived";
      if (!permissions.push) return "cannot write to it";
      if (!has_pull_requests) return "its pull requests are turned off";
      return permissions.admin || (await assignees())(owner) ? null : NEEDS_ADMIN;
    },
    gitCredential: async () => ({ username: "oauth2", password: token }),
    async canWrite(login) {
      try {
        const { permission } = await one(
          Permission,
          repos.repoGetRepoPermissions(owner, repo, encodeURIComponent(login)),
        );
        return ["write", "admin", "owner"].includes(permission);
      } catch (error) {
        if (isKind(error, "notFound")) return false;
        if (!isKind(error, "auth") || error.status !== 403) throw error;
      }
      // Only a repo's admins may ask that. On a person's repo the assignees are the writers and the owner,
      // but on an organisation's they include teams that can only read.
      const isAssignee = await assignees();
      if (!isAssignee(login)) return false;
      if (isAssignee(owner)) return true;
      throw new ForgeError("auth", `The token's account ${NEEDS_ADMIN}.`, { status: 403 });
    },
    async coAuthor(login) {
      const user = await one(User, api.users.userGet(encodeURIComponent(login)));
      // Gitea shows the real address to members, and the no-reply one to strangers where it admits them.
      const stranger = new Api({
        baseUrl: api.baseUrl,
        baseApiParams: { format: "json" },
        customFetch: transport.fetchOk,
      });
      const shown = await orNull(
        one(User, stranger.users.userGet(encodeURIComponent(login))),
        "auth",
        "notFound",
      );
      const byDefault = `${user.login.toLowerCase()}@noreply.${new URL(api.baseUrl).hostname}`;
      return { name: user.full_name, email: shown?.email || byDefault };
    },
  };
}
