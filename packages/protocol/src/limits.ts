const KIB = 1024;
const MIB = 1024 * KIB;

/** Sizes that the API refuses to go past. */
export const INPUT_LIMITS = {
  requestBytes: MIB,
  webhookBytes: 5 * MIB,
  messageChars: 100_000,
  noteChars: 10_000,
  nameChars: 100,
  urlChars: 2000,
  commandChars: 10_000,
  checks: 20,
  pathPatterns: 100,
  reviewComments: 100,
  attempts: 5,
  followUps: 100,
  services: 10,
  variables: 100,
  setupInputs: 50,
  rulesPerList: 500,
  ruleChars: 1000,
  secretChars: 16 * KIB,
  secretsPerRepo: 100,
  pageItems: 200,
  eventPageItems: 1000,
} as const;

export const WORKSPACE_DIR = "/workspace";
/** The home folder in every sandbox. It lives on the task's disk, outside the workspace. */
export const HOME_DIR = "/home/agent";
/** Nightjar's own files on the task's disk, such as the checkpoint index and spilled output. */
export const STATE_DIR = "/var/nightjar";
