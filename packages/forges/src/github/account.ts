import type { AccountDriver } from "../driver.ts";
import { orNull } from "../errors.ts";
import type { GitHubClient } from "./client.ts";

const APP_WRITES = ["contents", "pull_requests", "issues"] as const;

export function githubAccount({ octokit, app, where, gitToken }: GitHubClient): AccountDriver {
  return {
    async whoAmI() {
      if (app) return `${(await app.apps.getAuthenticated()).data?.slug}[bot]`;
      return (await (await octokit()).users.getAuthenticated()).data.login;
    },
    async missingAccess() {
      const { archived, permissions } = (await (await octokit()).repos.get(where)).data;
      if (archived) return "it is archived";
      if (!app) return permissions?.push ? null : "cannot write to it";
      const granted = (await app.apps.getRepoInstallation(where)).data.permissions;
      const missing = APP_WRITES.filter((name) => granted[name] !== "write");
      return missing.length > 0 ? `lacks the write permission for ${missing.join(", ")}` : null;
    },
    gitCredential: async () => ({ username: "x-access-token", password: await gitToken() }),
    async canWrite(username) {
      const { repos } = await octokit();
      const reply = await orNull(repos.getCollaboratorPermissionLevel({ ...where, username }), "notFound");
      // Here "maintain" shows as "write", and "triage" as "read".
      return ["admin", "write"].includes(reply?.data.permission ?? "");
    },
    async coAuthor(username) {
      const { id, login, name, html_url } = (await (await octokit()).users.getByUsername({ username })).data;
      return { name: name ?? "", email: `${id}+${login}@users.noreply.${new URL(html_url).hostname}` };
    },
  };
}
