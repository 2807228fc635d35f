export * from "./contract.ts";
export { type DeployKey, makeDeployKey } from "./deploy-key.ts";
export { requireGit } from "./git.ts";
export { CHECKPOINT_LIMITS, type CheckpointLimits } from "./limits.ts";
export { type MirrorOptions, openMirror } from "./mirror.ts";
export { checkAccess } from "./remote-branches.ts";
export { type ParsedRemote, parseRemoteUrl, type RemoteKind } from "./remote-url.ts";
export { withoutValues } from "./screening.ts";
export { listPaths } from "./trees.ts";
