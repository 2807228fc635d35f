import {
  asCheck,
  type ImageLogin,
  type Repo,
  type Service,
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

/** An environment as its form holds it. */
export interface Draft extends Pick<Repo, "checks" | "devcontainer" | "sudo">, ImageLogin {
  setup: string;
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

export function draftOf(repo: Repo): Draft {
  return {
    setup: repo.setup ?? "",
    checks: repo.checks,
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

export function withoutBlankChecks(draft: Draft): Draft {
  return { ...draft, checks: draft.checks.filter((check) => asCheck(check).command.trim() !== "") };
}

function requestOf(draft: Draft): UpdateRepoRequest {
  const { username, password } = draft;
  return {
    setup: draft.setup.trim() || null,
    checks: withoutBlankChecks(draft).checks,
    image: draft.image.trim() || null,
    imageLogin: username || password ? { username, password } : null,
    devcontainer: draft.devcontainer,
    sudo: draft.sudo,
    setupInputs: draft.setupInputs.split("\n").filter((line) => line.trim() !== ""),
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
