import { z } from "zod";
import { ForgeError } from "../contract.ts";
import type { AccountDriver } from "../driver.ts";
import { orNull, parse } from "../errors.ts";
import { isSameName } from "../happenings.ts";
import type { GitLabClient } from "./client.ts";

const DEVELOPER = 30;

const User = z.object({ id: z.number(), username: z.string(), name: z.string(), web_url: z.url() });
const Member = z.object({ access_level: z.number(), state: z.string() });
const Project = z.object({
  archived: z.boolean().optional(),
  merge_requests_access_level: z.string().optional(),
});

export function gitlabAccount({ api, project, token }: GitLabClient): AccountDriver {
  const me = async (): Promise<z.infer<typeof User>> => parse(User, await api.Users.showCurrentUser());
  const findUser = async (username: string): Promise<z.infer<typeof User> | undefined> =>
    parse(z.array(User), await api.Users.all({ username, page: 1 })).find((user) =>
      isSameName(user.username, username),
    );
  const isDeveloper = async (id: number): Promise<boolean> => {
    const found = await orNull(api.ProjectMembers.show(project, id, { includeInherited: true }), "notFound");
    const member = parse(Member.nullable(), found);
    return member?.state === "active" && member.access_level >= DEVELOPER;
  };

  return {
    whoAmI: async () => (await me()).username,
    async missingAccess() {
      const { archived, merge_requests_access_level } = parse(Project, await api.Projects.show(project));
      if (archived) return "it is archived";
      if (merge_requests_access_level === "disabled") return "its merge requests are turned off";
      return (await isDeveloper((await me()).id)) ? null : "cannot write to it without the Developer role";
    },
    gitCredential: async () => ({ username: "oauth2", password: token }),
    async canWrite(login) {
      const user = await findUser(login);
      return user !== undefined && isDeveloper(user.id);
    },
    async coAuthor(login) {
      const user = await findUser(login);
      if (!user) throw new ForgeError("notFound", `GitLab has no user "${login}".`);
      return {
        name: user.name,
        email: `${user.id}-${user.username}@users.noreply.${new URL(user.web_url).hostname}`,
      };
    },
  };
}
