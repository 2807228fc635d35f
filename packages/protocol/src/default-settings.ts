import type { RepoSettings } from "./settings.ts";

/** The server's layer, until an admin edits it. */
export const DEFAULT_SETTINGS: RepoSettings = {
  permissions: {
    deny: ["Bash(git push --force*)", "Bash(git reset --hard*)", "Bash(npm publish *)", "Read(.env*)"],
    readExceptions: [".env*.example"],
  },
};
