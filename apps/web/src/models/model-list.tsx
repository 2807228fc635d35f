"use client";

import type { SavedModel, UpdateModelRequest } from "@nightjar/protocol";
import { useMutation, useQueryClient } from "@tanstack/react-query";
import { Cpu, Ellipsis, LifeBuoy, Pencil, Plus, Star, Trash2, Users } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api } from "../lib/api.ts";
import { formatCount, formatUsd } from "../lib/format.ts";
import { useIsAdmin, useModels } from "../lib/queries.ts";
import { FormDialog } from "../people/form-dialog.tsx";
import { useTeamsInWords } from "../people/queries.ts";
import { readTeamIds, TeamChoice } from "../people/team-choice.tsx";
import { Button } from "../ui/button.tsx";
import { DeleteDialog, Dialog } from "../ui/dialog.tsx";
import { Menu } from "../ui/menu.tsx";
import { Badge } from "../ui/notice.tsx";
import { Page } from "../ui/page.tsx";
import { showError } from "../ui/show-error.ts";
import { Empty, Loaded } from "../ui/states.tsx";
import { ModelForm } from "./model-form.tsx";

function ModelActions({ model }: { model: SavedModel }): ReactNode {
  const [dialog, setDialog] = useState<"edit" | "teams" | "delete">();
  const queryClient = useQueryClient();
  const refresh = (): Promise<void> => queryClient.invalidateQueries();
  const close = (): void => setDialog(undefined);
  const update = useMutation({
    mutationFn: (request: UpdateModelRequest) => api.updateModel(model.id, request).then(refresh),
    onError: showError,
  });
  return (
    <>
      <Menu
        trigger={
          <Button
            variant="quiet"
            icon={Ellipsis}
            aria-label={`Actions for ${model.name}`}
            busy={update.isPending}
          />
        }
        actions={[
          { label: "Edit", icon: Pencil, run: () => setDialog("edit") },
          { label: "Teams", icon: Users, run: () => setDialog("teams") },
          !model.isDefault && {
            label: "Make default",
            icon: Star,
            run: () => update.mutate({ isDefault: true }),
          },
          {
            label: model.isFallback ? "Stop using as fallback" : "Use as fallback",
            icon: LifeBuoy,
            run: () => update.mutate({ isFallback: !model.isFallback }),
          },
          { label: "Delete", icon: Trash2, run: () => setDialog("delete") },
        ]}
      />
      {dialog === "edit" && (
        <Dialog title={model.name} lead="New prices apply to calls from now on." onClose={close}>
          <ModelForm model={model} onSaved={close} />
        </Dialog>
      )}
      {dialog === "teams" && (
        <FormDialog
          title={`Who may use ${model.name}`}
          lead="A team that loses it cannot start tasks on it, and its running ones stop until they get another model."
          confirm="Save changes"
          save={(values) => api.updateModel(model.id, { teamIds: readTeamIds(values) })}
          onClose={close}
        >
          <TeamChoice saved={model.teamIds} />
        </FormDialog>
      )}
      {dialog === "delete" && (
        <DeleteDialog
          title={`Delete ${model.name}?`}
          lead={`Its key is erased, and its ended tasks will need another model to go on.${model.isDefault ? " The oldest other model becomes the default." : ""}`}
          onClose={close}
          onDelete={() => api.deleteModel(model.id).then(refresh)}
        />
      )}
    </>
  );
}

function ModelRow({ model }: { model: SavedModel }): ReactNode {
  const { prices } = model;
  const teams = useTeamsInWords()(model.teamIds);
  const facts = [
    model.teamIds && `For: ${teams}`,
    `${formatCount(model.contextTokens)} context`,
    prices
      ? `${formatUsd(prices.input)} in, ${formatUsd(prices.output)} out per million tokens`
      : "Price unknown",
    model.project,
    model.region ?? model.location,
    model.url,
  ];
  return (
    <li className="flex items-center gap-3 px-4 py-3">
      <Cpu className="size-4 shrink-0 text-muted max-sm:hidden" />
      <div className="wrap-anywhere min-w-0 flex-1">
        <div className="flex flex-wrap items-center gap-x-2 gap-y-1">
          <span className="font-medium">{model.name}</span>
          {model.isDefault && <Badge tone="accent">Default</Badge>}
          {model.isFallback && <Badge>Fallback</Badge>}
          {model.fromEnvironment && <Badge>From NIGHTJAR_MODEL</Badge>}
        </div>
        <p className="mt-0.5 text-muted text-xs">{facts.filter(Boolean).join(" · ")}</p>
      </div>
      {useIsAdmin() && <ModelActions model={model} />}
    </li>
  );
}

export function ModelList(): ReactNode {
  const [adding, setAdding] = useState(false);
  const add = useIsAdmin() && (
    <Button icon={Plus} onClick={() => setAdding(true)}>
      Add model
    </Button>
  );
  return (
    <Page
      title="Models"
      lead="New tasks get the default. The fallback takes over while a task's own model is down."
      actions={add}
    >
      <Loaded query={useModels()}>
        {(models) =>
          models.length === 0 ? (
            <Empty icon={Cpu} title="No model yet">
              An admin can add one from Anthropic, OpenAI, Google, your cloud account or a server of your own.
            </Empty>
          ) : (
            <ul className="card divide-y">
              {models.map((model) => (
                <ModelRow key={model.id} model={model} />
              ))}
            </ul>
          )
        }
      </Loaded>
      {adding && (
        <Dialog
          title="Add a model"
          lead="Its key stays with the service, and never enters a sandbox."
          onClose={() => setAdding(false)}
        >
          <ModelForm onSaved={() => setAdding(false)} />
        </Dialog>
      )}
    </Page>
  );
}
