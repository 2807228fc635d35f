import type { PullRequest, PullRequestInput, SavedPullRequest } from "./contract.ts";
import type { ForgePullRequest, PullRequestDriver } from "./driver.ts";
import { isKind, orNull } from "./errors.ts";
import { fitBody } from "./fit-body.ts";

/** Every forge takes 255, which must hold a draft prefix too. */
const MAX_TITLE_CHARS = 240;

export function publicPart({
  number,
  url,
  state,
  title,
  draft,
  branch,
  headCommit,
}: ForgePullRequest): PullRequest {
  return { number, url, state, title, draft, branch, headCommit };
}

function saved(pullRequest: ForgePullRequest, outcome: SavedPullRequest["outcome"]): SavedPullRequest {
  return { ...publicPart(pullRequest), outcome, draftInTitleOnly: pullRequest.draftInTitleOnly };
}

export async function savePullRequest(
  driver: PullRequestDriver,
  input: PullRequestInput,
): Promise<SavedPullRequest> {
  const { branch, base, draft, number } = input;
  const title = input.title
    .trim()
    .replace(driver.draftPrefix, "")
    .slice(0, MAX_TITLE_CHARS)
    .toWellFormed()
    .trim();
  const text = { title: title || branch, body: fitBody(input.body, driver.maxBodyChars), draft };

  // GitLab and Gitea let people delete one.
  const known = number === undefined ? null : await orNull(driver.read(number), "notFound");
  let current = known ?? (await driver.find(branch, base));
  if (!current) {
    try {
      return saved(await driver.open(branch, base, text), "opened");
    } catch (error) {
      // Each forge words the duplicate error in its own way, so look instead of reading it.
      current = isKind(error, "invalid") ? await driver.find(branch, base) : null;
      if (!current) throw error;
    }
  }
  if (current.state !== "open") return saved(current, "untouched");
  return saved(await driver.update(current, { ...text, title: current.title }), "updated");
}
