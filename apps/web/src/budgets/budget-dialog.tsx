import { type Budget, type BudgetPeriod, budgetName, DEFAULT_WARN_AT_PERCENT } from "@nightjar/protocol";
import { useMutation, useQueryClient } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api } from "../lib/api.ts";
import type { FormValues } from "../lib/form-values.ts";
import { useIdempotency } from "../lib/hooks.ts";
import { useOwnTeams, usePeople } from "../people/queries.ts";
import { Dialog } from "../ui/dialog.tsx";
import { Input, Select } from "../ui/fields.tsx";
import { FieldRow, Form } from "../ui/form.tsx";
import { ownZone, ZoneInput } from "../ui/zone-fields.tsx";

function HolderFields(): ReactNode {
  const teams = useOwnTeams();
  const people = usePeople();
  return (
    <FieldRow>
      <Select
        name="holder"
        label="For"
        hint={people.error && `People could not be loaded: ${people.error.message}`}
      >
        <optgroup label="Teams">
          {teams.map(({ id, name }) => (
            <option key={id} value={`teamId ${id}`}>
              {name}
            </option>
          ))}
        </optgroup>
        <optgroup label="People">
          {people.data?.map(({ id, name, email }) => (
            <option key={id} value={`userId ${id}`}>
              {name} ({email})
            </option>
          ))}
        </optgroup>
      </Select>
      <Select name="period" label="Period">
        <option value="day">Each day</option>
        <option value="month">Each month</option>
      </Select>
    </FieldRow>
  );
}

/** Without a budget, it adds one. */
export function BudgetDialog({ budget, onClose }: { budget?: Budget; onClose(): void }): ReactNode {
  const queryClient = useQueryClient();
  const once = useIdempotency();
  const save = useMutation({
    mutationFn(values: FormValues) {
      const settings = {
        limitUsd: Number(values.raw("limitUsd")),
        warnAtPercent: values.number("warnAtPercent"),
        timeZone: values.text("timeZone"),
      };
      if (budget) return api.budgets.updateBudget(budget.id, settings);
      const [field = "", id] = values.raw("holder").split(" ");
      const request = { ...settings, [field]: id, period: values.raw("period") as BudgetPeriod };
      return api.budgets.createBudget(request, once(request));
    },
    onSuccess: () => queryClient.invalidateQueries({ queryKey: ["budgets"] }).then(onClose),
  });
  return (
    <Dialog
      title={budget ? `The ${budgetName(budget)} of ${budget.name}` : "Add a budget"}
      lead="It applies at once, and counts what has been spent so far in the period."
      onClose={onClose}
    >
      <Form request={save} onSubmit={save.mutate} confirm={budget ? "Save changes" : "Add budget"}>
        {!budget && <HolderFields />}
        <FieldRow>
          <Input
            name="limitUsd"
            label="Limit, in US dollars"
            type="number"
            min={0}
            step="any"
            required
            defaultValue={budget?.limitUsd}
          />
          <Input
            name="warnAtPercent"
            label="Warn at, in percent"
            type="number"
            min={1}
            max={99}
            required
            defaultValue={budget?.warnAtPercent ?? DEFAULT_WARN_AT_PERCENT}
          />
        </FieldRow>
        <ZoneInput
          hint="Its days and months begin at midnight there."
          defaultValue={budget?.timeZone ?? ownZone()}
        />
      </Form>
    </Dialog>
  );
}
