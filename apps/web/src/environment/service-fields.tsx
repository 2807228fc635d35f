import { DEFAULT_READY_SECONDS, SERVICE_DIR_VARIABLE, SERVICE_RECIPES } from "@nightjar/protocol";
import type { ReactNode } from "react";
import { omitBy } from "remeda";
import { Input, TextArea } from "../ui/fields.tsx";
import { FieldRow, MoreFields } from "../ui/form.tsx";
import { type ServiceDraft, serviceDraft } from "./draft.ts";
import { type Editing, partOf, Rows, textOf, VariableRows } from "./list-fields.tsx";

const OFFERS = {
  "Add Postgres": serviceDraft(SERVICE_RECIPES.postgres),
  "Add Redis": serviceDraft(SERVICE_RECIPES.redis),
  "Add your own": serviceDraft({ name: "", command: "", ready: "" }),
};

function OneService({ field, ...service }: Editing<ServiceDraft> & { field: string }): ReactNode {
  const { name, command, variables } = service.value;
  return (
    <MoreFields
      look="boxed"
      title={name || "New service"}
      summary={variables.map((variable) => variable.name).join(", ")}
      fields={[field]}
      wantsOpen={command === ""}
    >
      <FieldRow>
        <Input code name={`${field}.name`} label="Service name" {...textOf(service, "name")} />
        <Input
          name={`${field}.readySeconds`}
          label="Seconds to get ready"
          type="number"
          placeholder={String(DEFAULT_READY_SECONDS)}
          {...textOf(service, "readySeconds")}
        />
      </FieldRow>
      <TextArea
        code
        grows
        name={`${field}.command`}
        label="Start command"
        hint={`It stays in the foreground and listens on 127.0.0.1. $${SERVICE_DIR_VARIABLE} is an empty folder for its data.`}
        {...textOf(service, "command")}
      />
      <TextArea
        code
        grows
        name={`${field}.ready`}
        label="Readiness check"
        hint="Run again and again until it succeeds."
        {...textOf(service, "ready")}
      />
      <VariableRows
        field={`${field}.variables`}
        legend="Its variables"
        hint="Every command gets these, to find the service."
        {...partOf(service, "variables")}
      />
    </MoreFields>
  );
}

export function ServiceRows(services: Editing<ServiceDraft[]>): ReactNode {
  const isAdded = ({ name }: ServiceDraft): boolean =>
    name !== "" && services.value.some((each) => each.name === name);
  return (
    <Rows
      noun="service"
      hint="Each starts inside the sandbox with fresh data. Its program must be in the image, or be installed by setup."
      offers={omitBy(OFFERS, isAdded)}
      {...services}
    >
      {(service, index) => <OneService field={`services.${index}`} {...service} />}
    </Rows>
  );
}
