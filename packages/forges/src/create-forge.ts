import { type Access, type Forge, ForgeError, type ForgeOptions, type ForgeType } from "./contract.ts";
import { defuse } from "./defuse.ts";
import type { AccountDriver, Driver } from "./driver.ts";
import { fitBody } from "./fit-body.ts";
import { createGiteaDriver } from "./gitea/driver.ts";
import { createGitHubDriver } from "./github/driver.ts";
import { createGitLabDriver } from "./gitlab/driver.ts";
import { isSameName } from "./happenings.ts";
import { isOwnComment, markerFor } from "./marker.ts";
import { once } from "./once.ts";
import { poll } from "./poll.ts";
import { followHint, readFailedCi } from "./read-webhook.ts";
import { publicPart, savePullRequest } from "./save-pull-request.ts";
import { createTransport, type Transport } from "./transport.ts";

const MAX_ISSUE_COMMENTS = 20;
/** Dots alone would climb out of a URL's path. */
const LOGIN = /^(?!\.+$)[\w.-]+(\[bot\])?$/;

const DRIVERS: Record<ForgeType, (options: ForgeOptions, transport: Transport) => Driver> = {
  github: createGitHubDriver,
  gitlab: createGitLabDriver,
  gitea: createGiteaDriver,
};

function checkOptions({ type, auth, apiUrl, repoPath }: ForgeOptions): void {
  const refuse = (message: string): never => {
    throw new ForgeError("invalid", message);
  };
  const url = URL.parse(apiUrl);
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password)
    refuse("The API's URL must start with https:// or http://, and hold no password.");
  if (!/^[\w.+-]+(\/[\w.+-]+)+$/.test(repoPath) || /(^|\/)\.\.?(\/|$)/.test(repoPath))
    refuse("The repo's path must be its owner and its name.");
  if (auth.type === "githubApp" && type !== "github") refuse("Only GitHub has Apps. Use a token.");
  if (auth.type === "token" && !/^[!-~]+$/.test(auth.token))
    refuse("The token is empty, or holds a space or a line break.");
}

async function testAccess(account: AccountDriver, { apiUrl, repoPath }: ForgeOptions): Promise<Access> {
  try {
    const login = await account.whoAmI();
    const missing = await account.missingAccess();
    if (missing) return { ok: false, message: `${login} can see ${repoPath}, but ${missing}.` };
    return { ok: true, message: `${login} can write to ${repoPath}.` };
  } catch (error) {
    if (!(error instanceof ForgeError)) throw error;
    const advice: Partial<Record<ForgeError["kind"], string>> = {
      auth: "The credential is wrong, has expired or lacks a scope. ",
      notFound: `${repoPath} is not at ${apiUrl}, or the credential has no access to it. `,
    };
    return { ok: false, message: (advice[error.kind] ?? "") + error.message };
  }
}

/** Makes no request. Keep the client for a while: it caches our login and an App's token. */
export function createForge(given: ForgeOptions): Forge {
  checkOptions(given);
  const options = { ...given, apiUrl: given.apiUrl.replace(/\/+$/, "") };
  const transport = createTransport(options);
  const driver = DRIVERS[options.type](options, transport);
  const { account, issues, pullRequests } = driver;
  const whoAmI = once(account.whoAmI);

  return {
    type: options.type,
    maxBodyChars: pullRequests.maxBodyChars,
    whoAmI,
    testAccess: () => testAccess(account, options),
    gitCredential: account.gitCredential,
    savePullRequest: (input) => savePullRequest(pullRequests, input),
    readPullRequest: async (number) => publicPart(await pullRequests.read(number)),
    readFailedCi: (number) => readFailedCi(driver, number, null),
    async comment(thread, body, key) {
      const marker = markerFor(key);
      const text = fitBody(`${marker}\n\n${body}`, pullRequests.maxBodyChars);
      const marked =
        key === undefined ? [] : (await issues.comments(thread)).filter((one) => one.text.startsWith(marker));
      for (const { id, author, url, text: old } of marked) {
        if (!isSameName(author, await whoAmI())) continue;
        if (old !== text) await issues.editComment(thread, id, text);
        return { url };
      }
      return { url: (await issues.addComment(thread, text)).url };
    },
    async readIssue(number) {
      const { url, title, body, author, isOpen, isConfidential } = await issues.read(number);
      const comments = (await issues.comments({ kind: "issue", number }))
        .filter(({ text }) => !isOwnComment(text))
        .slice(-MAX_ISSUE_COMMENTS)
        .map(({ author, text, at }) => ({ author, text, at }));
      return { number, url, title, body, author, isOpen, isConfidential, comments };
    },
    async listOpenIssues(page) {
      const { items, hasMore } = await issues.listOpen(page);
      return {
        hasMore,
        items: items
          .filter(({ isConfidential }) => !isConfidential)
          .map(({ number, url, title, author, labels, updatedAt }) => ({
            number,
            url,
            title,
            author,
            labels,
            updatedAt,
          })),
      };
    },
    canWrite: async (login) => LOGIN.test(login) && account.canWrite(login),
    async coAuthor(login) {
      if (!LOGIN.test(login)) throw new ForgeError("notFound", "That is not a login.");
      const { name, email } = await account.coAuthor(login);
      return { name: defuse.title(name.replace(/[<>]/g, "")) || login, email: email.replace(/[<>\s]/g, "") };
    },
    async readWebhook(delivery, watch) {
      return (
        await Promise.all(driver.hints(delivery).map((hint) => followHint(driver, transport, hint, watch)))
      ).flat();
    },
    poll: (cursor, watch) => poll(driver, transport.now, cursor, watch),
  };
}
