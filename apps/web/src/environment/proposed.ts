import { asCheck, type Check, type Repo, type Variables } from "@nightjar/protocol";
import { isDeepEqual, unique } from "remeda";

export const PROPOSED_LABELS = {
  setup: "Setup command",
  checks: "Checks",
  services: "Services",
  variables: "Variables",
  image: "Image",
  sudo: "Sudo in setup",
};
export type ProposedField = keyof typeof PROPOSED_LABELS;
export type Proposable = Pick<Repo, ProposedField>;

const FIELDS = Object.keys(PROPOSED_LABELS) as ProposedField[];

function assignments(variables: Variables = {}): string[] {
  return Object.entries(variables).map(([name, value]) => `${name}=${value}`);
}

export function optionsInWords(entry: string | Check): string {
  const { name, folder, paths, timeoutMinutes, tier } = asCheck(entry);
  return [
    name,
    folder && `in ${folder}`,
    tier === "full" && "full tier",
    timeoutMinutes && `at most ${timeoutMinutes} min`,
    paths?.length && `for ${paths.join(" ")}`,
  ]
    .filter(Boolean)
    .join(", ");
}

function checkText(entry: string | Check): string {
  const options = optionsInWords(entry);
  return (options && `# ${options}\n`) + asCheck(entry).command;
}

/** A proposal knows only commands, so a check that someone gave options is kept as it is. */
export function keepingOptions(repo: Proposable, proposal: Proposable): Proposable {
  const tuned = repo.checks.filter((check) => typeof check !== "string");
  const proposed = proposal.checks.flatMap<string | Check>((check) => {
    const saved = tuned.filter(({ command }) => command === asCheck(check).command);
    return saved.length > 0 ? saved : check;
  });
  return { ...proposal, checks: proposed.length === 0 ? [] : unique([...proposed, ...tuned]) };
}

/** Empty exactly when the field is not set. */
export function fieldText(environment: Proposable, field: ProposedField): string {
  switch (field) {
    case "checks":
      return environment.checks.map(checkText).join("\n\n");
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
export function differingFields(repo: Proposable, proposal: Proposable): ProposedField[] {
  return FIELDS.filter(
    (field) => fieldText(proposal, field) !== "" && !isDeepEqual(proposal[field], repo[field]),
  );
}

/** Those that would replace nothing. */
export function newFields(repo: Proposable, proposal: Proposable): ProposedField[] {
  return differingFields(repo, proposal).filter((field) => fieldText(repo, field) === "");
}
