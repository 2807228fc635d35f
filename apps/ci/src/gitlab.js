import { randomUUID } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { cleanUp, runJob } from "./job.js";
import { log } from "./report.js";

const { env } = process;
const UNFINISHED_FILE = `.nightjar-${env.CI_JOB_ID}.unfinished`;

/**
 * @param {string} name
 * @returns {string}
 */
function variableOf(name) {
  return `NIGHTJAR_${name.toUpperCase().replaceAll("-", "_")}`;
}

/** @type {import("./job.js").Runner} */
const gitlab = {
  variableOf,
  labelOf: variableOf,
  repoUrl: env.CI_PROJECT_URL,
  branch: env.CI_COMMIT_BRANCH || undefined,
  identity: [env.CI_PROJECT_URL, env.CI_PIPELINE_ID ?? randomUUID(), env.CI_JOB_NAME],
  saveUnfinished: (taskId) => writeFileSync(UNFINISHED_FILE, taskId),
  publish({ facts, markdown }) {
    // A dotenv report has no way to quote, so the agent's summary stays out of it.
    const known = Object.entries(facts).filter(([, value]) => value !== "");
    writeFileSync("nightjar.env", known.map(([name, value]) => `${variableOf(name)}=${value}\n`).join(""));
    writeFileSync("nightjar.md", markdown);
    for (const [name, value] of known) log(`${name}: ${value}`);
  },
  showError: log,
};

if (process.argv[2] !== "clean-up") await runJob(gitlab);
else if (existsSync(UNFINISHED_FILE)) await cleanUp(gitlab, readFileSync(UNFINISHED_FILE, "utf8"));
