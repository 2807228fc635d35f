import { DEFAULT_CHECK_MINUTES, REPORTS_VARIABLE, type Tier } from "@nightjar/protocol";
import type { ReactNode } from "react";
import { plural } from "../lib/format.ts";
import { Choice, Input, Select, TextArea } from "../ui/fields.tsx";
import { FieldRow, MoreFields } from "../ui/form.tsx";
import { type CheckDraft, checkDraft, checkOf, type Draft } from "./draft.ts";
import { type Editing, partOf, Rows, textOf } from "./list-fields.tsx";
import { optionsInWords } from "./proposed.ts";

const OPTIONS = ["name", "folder", "paths", "timeoutMinutes", "tier"];

function OneCheck({ index, ...check }: Editing<CheckDraft> & { index: number }): ReactNode {
  const field = `checks.${index}`;
  const entry = checkOf(check.value);
  return (
    <>
      <TextArea
        code
        grows
        hideLabel
        name={typeof entry === "string" ? field : `${field}.command`}
        label={`Check ${index + 1}`}
        placeholder="Such as npm test"
        {...textOf(check, "command")}
      />
      <MoreFields
        look="quiet"
        title="Options"
        summary={optionsInWords(entry)}
        fields={OPTIONS.map((option) => `${field}.${option}`)}
      >
        <FieldRow>
          <Input
            name={`${field}.name`}
            label="Shown as"
            placeholder="Its command"
            {...textOf(check, "name")}
          />
          <Input
            code
            name={`${field}.folder`}
            label="Folder"
            placeholder="The repo's top"
            {...textOf(check, "folder")}
          />
          <Select
            name={`${field}.tier`}
            label="Tier"
            hint="Full ones run once the quick ones have passed."
            value={check.value.tier}
            onChange={({ target }) => partOf(check, "tier").onChange(target.value as Tier)}
          >
            <option value="quick">Quick</option>
            <option value="full">Full</option>
          </Select>
          <Input
            name={`${field}.timeoutMinutes`}
            label="Timeout, in minutes"
            type="number"
            min={0}
            step="any"
            placeholder={String(DEFAULT_CHECK_MINUTES)}
            {...textOf(check, "timeoutMinutes")}
          />
        </FieldRow>
        <TextArea
          code
          name={`${field}.paths`}
          label="Only for changes to"
          hint="One pattern a line, as in .gitignore, from the repo's top. If blank, it runs for every change."
          {...textOf(check, "paths")}
        />
      </MoreFields>
    </>
  );
}

export function CheckRows(checks: Editing<CheckDraft[]>): ReactNode {
  return (
    <Rows
      noun="check"
      legend="Checks"
      hint={`The service runs these on each change, which gives its verdict. JUnit files in $${REPORTS_VARIABLE} are read test by test.`}
      offers={{ "Add a check": checkDraft("") }}
      {...checks}
    >
      {(check, index) => <OneCheck index={index} {...check} />}
    </Rows>
  );
}

export function ProofFields(draft: Editing<Draft>): ReactNode {
  const { repairRounds, pushNeedsApproval } = draft.value;
  return (
    <MoreFields
      title="Proof"
      summary={
        plural(Number(repairRounds), "repair round") + (pushNeedsApproval ? ", a push needs approval" : "")
      }
      fields={["repairRounds", "testPaths", "checkConfigPaths"]}
    >
      <Input
        name="repairRounds"
        label="Repair rounds"
        hint="How often in one turn failures go back to the agent, before the verdict stands."
        type="number"
        min={0}
        required
        {...textOf(draft, "repairRounds")}
      />
      <FieldRow>
        <TextArea
          code
          name="testPaths"
          label="More paths that are tests"
          hint="One pattern a line, as in .gitignore. They add to each language's usual ones, and ! takes one back."
          {...textOf(draft, "testPaths")}
        />
        <TextArea
          code
          name="checkConfigPaths"
          label="More paths that configure checks"
          hint="Like the tests, these are put back as the base has them, to see whether the checks still pass."
          {...textOf(draft, "checkConfigPaths")}
        />
      </FieldRow>
      <Choice
        label="Ask before each push"
        hint="A person sees the verdict, and allows the push or holds the work back."
        checked={pushNeedsApproval}
        onChange={({ target }) => partOf(draft, "pushNeedsApproval").onChange(target.checked)}
      />
    </MoreFields>
  );
}
