/** @import { Task, Verdict } from "@nightjar/protocol" */

const MAX_QUOTED_CHARS = 20_000;

/**
 * @typedef {object} Report
 * @property {Record<string, string>} facts One line each, and none of it written by a model.
 * @property {string} agentSummary
 * @property {string} markdown
 */

/**
 * One line that no runner takes for a command. GitHub obeys `::` at a line's start, which the prefix of each line
 * rules out, and `##[` anywhere. GitLab obeys escape codes.
 * @param {string} text
 * @returns {string}
 */
export function inert(text) {
  return text.replace(/[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]+/gu, " ").replaceAll("##[", "## [");
}

/** @param {string} text */
export function log(text) {
  console.log(`nightjar: ${inert(text)}`);
}

/**
 * @param {string} text
 * @returns {string}
 */
function clipped(text) {
  return text.length > MAX_QUOTED_CHARS ? `${text.slice(0, MAX_QUOTED_CHARS).toWellFormed()}…` : text;
}

/**
 * In a fence that it cannot close, so that it shows no link, image or HTML.
 * @param {string} text
 * @returns {string}
 */
function quoted(text) {
  const shown = clipped(text);
  const fence = "`".repeat(Math.max(2, ...(shown.match(/`+/g) ?? []).map(({ length }) => length)) + 1);
  return `${fence}text\n${shown}\n${fence}`;
}

/**
 * A turn that changed nothing leaves the branch as good or as bad as it was.
 * @param {Task} task
 * @returns {Verdict | null}
 */
export function branchVerdict({ verdict, provedVerdict, commit, held }) {
  return verdict === "noChange" && (commit || held) ? provedVerdict : verdict;
}

/**
 * @param {Task} task
 * @param {string} url Of the task's page.
 * @param {string} conclusion Why the job passes or fails.
 * @returns {Report}
 */
export function reportOn(task, url, conclusion) {
  const pullRequestUrl = URL.parse(task.pullRequest?.url ?? "")?.href ?? "";
  const facts = {
    "task-id": task.id,
    "task-url": url,
    status: task.status,
    verdict: branchVerdict(task) ?? "",
    branch: task.commit ? task.branch : "",
    commit: task.commit ?? "",
    "pull-request-url": pullRequestUrl,
  };
  const { usd } = task.usage;
  const lines = [
    `- Task: <${url}>`,
    task.commit && `- Branch: \`${task.branch}\` at \`${task.commit.slice(0, 12)}\``,
    pullRequestUrl && `- Pull request: <${pullRequestUrl}>`,
    `- Steps: ${task.steps}. Cost: ${usd === null ? "unknown" : `$${usd.toFixed(2)}`}`,
  ];
  const blocks = [
    `## Nightjar: ${facts.verdict || task.status}`,
    quoted(conclusion),
    lines.filter(Boolean).join("\n"),
    task.summary && `The agent's own account, which is not evidence:\n\n${quoted(task.summary)}`,
  ];
  return {
    facts,
    agentSummary: clipped(task.summary ?? ""),
    markdown: `${blocks.filter(Boolean).join("\n\n")}\n`,
  };
}
