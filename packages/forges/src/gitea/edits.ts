import { z } from "zod";
import { isSameName } from "../happenings.ts";
import { Login } from "../hub-shapes.ts";
import { once } from "../once.ts";
import { isAfter } from "../time.ts";
import { type GiteaClient, one } from "./client.ts";

/** Whether someone without write access could have edited a text since it was written. */
export type EditCheck = (writtenAt: string, updatedAt: string) => Promise<boolean>;

/**
 * An organisation's team may edit everyone's issues and comments without writing code, and the API names no editor.
 * On a person's repo only writers can.
 */
export function giteaEditCheck({ repos, owner, repo }: GiteaClient): EditCheck {
  const isPersonal = once(async () => {
    const assignees = await one(z.array(Login), repos.repoGetAssignees(owner, repo));
    return assignees.some((login) => isSameName(login, owner));
  });
  return async (writtenAt, updatedAt) => isAfter(updatedAt, writtenAt) && !(await isPersonal());
}
