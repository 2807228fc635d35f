import type { Proposal, Repo, Variables } from "@nightjar/protocol";
import { isDeepEqual } from "remeda";

export const PROPOSED_LABELS = {
  setup: "Setup command",
  checks: "Checks",
  services: "Services",
  variables: "Variables",
  image: "Image",
  sudo: "Sudo in setup",
};
export type ProposedField = keyof typeof PROPOSED_LABELS;
type Proposable = Pick<Repo, ProposedField>;

const FIELDS = Object.keys(PROPOSED_LABELS) as ProposedField[];

function assignments(variables: Variables = {}): string[] {
  return Object.entries(variables).map(([name, value]) => `${name}=${value}`);
}

/** Empty exactly when the field is not set. */
export function fieldText(environment: Proposable, field: ProposedField): string {
  switch (field) {
    case "checks":
      return environment.checks.join("\n\n");
    case "services":
      return environment.services
        .map(({ name, command, variables }) => [`# ${name}`, command, ...assignments(variables)].join("\n"))
        .join("\n\n");
    case "variables":
      return assignments(environment.variables).join("\n");
    case "sudo":
      return environment.sudo ? "On: setup can become root in its sandbox" : "";
    default:
      return environment[field] ?? "";
  }
}

export function isBlank(environment: Proposable): boolean {
  return FIELDS.every((field) => fieldText(environment, field) === "");
}

/** Where the proposal says something else. To propose nothing for a field is not to propose clearing it. */
export function differingFields(repo: Proposable, proposal: Proposal): ProposedField[] {
  return FIELDS.filter(
    (field) => fieldText(proposal, field) !== "" && !isDeepEqual(proposal[field], repo[field]),
  );
}

/** Those that would replace nothing. */
export function newFields(repo: Proposable, proposal: Proposal): ProposedField[] {
  return differingFields(repo, proposal).filter((field) => fieldText(repo, field) === "");
}
