import {
  asCheck,
  type Check,
  type ImageLogin,
  type Repo,
  type Service,
  type Tier,
  type UpdateRepoRequest,
  type Variables,
} from "@nightjar/protocol";
import { isDeepEqual, omitBy } from "remeda";
import { FieldsError } from "../lib/field-errors.ts";

export type VariableRow = { name: string; value: string };

export interface ServiceDraft extends Pick<Service, "name" | "command" | "ready"> {
  readySeconds: string;
  variables: VariableRow[];
}

export interface CheckDraft extends Record<Exclude<keyof Check, "tier">, string> {
  tier: Tier;
}

/** An environment as its form holds it. */
export interface Draft extends Pick<Repo, "devcontainer" | "sudo" | "pushNeedsApproval">, ImageLogin {
  setup: string;
  checks: CheckDraft[];
  repairRounds: string;
  testPaths: string;
  checkConfigPaths: string;
  image: string;
  setupInputs: string;
  variables: VariableRow[];
  services: ServiceDraft[];
  cpus: string;
  memoryMb: string;
}

function rowsOf(variables: Variables = {}): VariableRow[] {
  return Object.entries(variables).map(([name, value]) => ({ name, value }));
}

export function serviceDraft({ readySeconds, variables, ...service }: Service): ServiceDraft {
  return { ...service, readySeconds: String(readySeconds ?? ""), variables: rowsOf(variables) };
}

function linesOf(text: string): string[] {
  return text.split("\n").filter((line) => line.trim() !== "");
}

export function checkDraft(entry: string | Check): CheckDraft {
  const { command, name = "", folder = "", paths = [], timeoutMinutes, tier = "quick" } = asCheck(entry);
  return {
    command,
    name,
    folder,
    paths: paths.join("\n"),
    timeoutMinutes: String(timeoutMinutes ?? ""),
    tier,
  };
}

/** One with no options stays a plain text. */
export function checkOf({ command, name, folder, paths, timeoutMinutes, tier }: CheckDraft): string | Check {
  const options = {
    ...(name.trim() !== "" && { name }),
    ...(folder.trim() !== "" && { folder }),
    ...(paths.trim() !== "" && { paths: linesOf(paths) }),
    ...(timeoutMinutes !== "" && { timeoutMinutes: Number(timeoutMinutes) }),
    ...(tier === "full" && { tier }),
  };
  return Object.keys(options).length === 0 ? command : { command, ...options };
}

export function draftOf(repo: Repo): Draft {
  return {
    setup: repo.setup ?? "",
    checks: repo.checks.map(checkDraft),
    repairRounds: String(repo.repairRounds),
    testPaths: repo.testPaths.join("\n"),
    checkConfigPaths: repo.checkConfigPaths.join("\n"),
    pushNeedsApproval: repo.pushNeedsApproval,
    image: repo.image ?? "",
    username: repo.imageLogin?.username ?? "",
    password: "",
    devcontainer: repo.devcontainer,
    sudo: repo.sudo,
    setupInputs: repo.setupInputs.join("\n"),
    variables: rowsOf(repo.variables),
    services: repo.services.map(serviceDraft),
    cpus: String(repo.cpus ?? ""),
    memoryMb: String(repo.memoryMb ?? ""),
  };
}

function variablesOf(rows: VariableRow[], field: string): Variables {
  const entries = rows
    .filter(({ name, value }) => name || value)
    .map(({ name, value }) => [name.trim(), value]);
  const twice = entries.find(([name], index) => entries.findIndex(([other]) => other === name) < index);
  if (twice) throw new FieldsError([{ field: `${field}.${twice[0]}`, message: "is set twice" }]);
  return Object.fromEntries(entries);
}

function serviceOf({ readySeconds, variables, ...service }: ServiceDraft, index: number): Service {
  return {
    ...service,
    ...(readySeconds !== "" && { readySeconds: Number(readySeconds) }),
    ...(variables.length > 0 && { variables: variablesOf(variables, `services.${index}.variables`) }),
  };
}

/** One that has options and no command stays, to be refused: dropping it would lose them unasked. */
export function withoutBlankChecks(draft: Draft): Draft {
  return {
    ...draft,
    checks: draft.checks.filter((check) => checkOf({ ...check, command: check.command.trim() }) !== ""),
  };
}

function requestOf(draft: Draft): UpdateRepoRequest {
  const { username, password } = draft;
  return {
    setup: draft.setup.trim() || null,
    checks: withoutBlankChecks(draft).checks.map(checkOf),
    repairRounds: Number(draft.repairRounds),
    testPaths: linesOf(draft.testPaths),
    checkConfigPaths: linesOf(draft.checkConfigPaths),
    pushNeedsApproval: draft.pushNeedsApproval,
    image: draft.image.trim() || null,
    imageLogin: username || password ? { username, password } : null,
    devcontainer: draft.devcontainer,
    sudo: draft.sudo,
    setupInputs: linesOf(draft.setupInputs),
    variables: variablesOf(draft.variables, "variables"),
    services: draft.services.map(serviceOf),
    cpus: draft.cpus === "" ? null : Number(draft.cpus),
    memoryMb: draft.memoryMb === "" ? null : Number(draft.memoryMb),
  };
}

/** Only what was edited, so that what someone else has saved meanwhile stays. So does an untouched login. */
export function changesOf(draft: Draft, base: Draft): UpdateRepoRequest {
  const before = requestOf(base);
  return omitBy(requestOf(draft), (value, field) => isDeepEqual(value, before[field]));
}
