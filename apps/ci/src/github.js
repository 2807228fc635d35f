import { randomUUID } from "node:crypto";
import { appendFileSync } from "node:fs";
import { cleanUp, runJob } from "./job.js";
import { inert } from "./report.js";

const { env } = process;

/**
 * @param {string} variable It names one of the runner's files.
 * @param {string} text
 */
function append(variable, text) {
  const file = env[variable];
  if (file) appendFileSync(file, text);
}

/**
 * @param {string} variable
 * @param {Record<string, string>} values
 */
function save(variable, values) {
  // A value that held the delimiter could add entries of its own, so it must be one that nobody can guess.
  const end = `end_${randomUUID()}`;
  for (const [name, value] of Object.entries(values)) append(variable, `${name}<<${end}\n${value}\n${end}\n`);
}

/** @type {import("./job.js").Runner} */
const github = {
  variableOf: (input) => `INPUT_${input.toUpperCase()}`,
  labelOf: (input) => `The input ${input}`,
  repoUrl: env.GITHUB_REPOSITORY && `${env.GITHUB_SERVER_URL}/${env.GITHUB_REPOSITORY}`,
  branch: /^refs\/heads\/(.+)/.exec(env.GITHUB_REF ?? "")?.[1],
  identity: [env.GITHUB_REPOSITORY, env.GITHUB_RUN_ID ?? randomUUID(), env.GITHUB_JOB, env.GITHUB_ACTION],
  saveUnfinished: (unfinished) => save("GITHUB_STATE", { unfinished }),
  publish({ facts, agentSummary, markdown }) {
    save("GITHUB_OUTPUT", { ...facts, summary: agentSummary });
    append("GITHUB_STEP_SUMMARY", markdown);
  },
  showError: (message) => console.log(`::error title=Nightjar::${inert(message).replaceAll("%", "%25")}`),
};

// The runner starts this file again as the action's post step, with what the first run saved.
if (env.STATE_started) await cleanUp(github, env.STATE_unfinished);
else {
  save("GITHUB_STATE", { started: "true" });
  await runJob(github);
}
