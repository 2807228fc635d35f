import { type Action, createPolicy, type Policy, settingsProblems } from "@nightjar/policy";

/** Judges hooks' `if` rules, as deny rules: those see through wrappers and into compound commands. */
export class Conditions {
  readonly #policies = new Map<string, Promise<Policy>>();

  problemOf(rule: string): string | undefined {
    return settingsProblems({ permissions: { deny: [rule] } })[0]?.message;
  }

  async holds(rule: string, action: Action): Promise<boolean> {
    const policy =
      this.#policies.get(rule) ??
      createPolicy([{ name: "files", settings: { permissions: { deny: [rule] } }, mayLoosen: false }]);
    this.#policies.set(rule, policy);
    return (await policy).judge(action, "acceptEdits").rule !== undefined;
  }
}
