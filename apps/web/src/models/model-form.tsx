import type { Provider, SavedModel } from "@nightjar/protocol";
import { useMutation, useQueryClient } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { api, hasStatus } from "../lib/api.ts";
import type { FormValues } from "../lib/form-values.ts";
import { useIdempotency } from "../lib/hooks.ts";
import { useMe } from "../lib/queries.ts";
import { readTeamIds, TeamChoice } from "../people/team-choice.tsx";
import { Button } from "../ui/button.tsx";
import { Input, Radios } from "../ui/fields.tsx";
import { FieldRow, Form, MoreFields } from "../ui/form.tsx";
import { Notice } from "../ui/notice.tsx";
import { ConnectionFields } from "./connection-fields.tsx";
import { modelChanges, PRICE_LABELS } from "./model-request.ts";
import { PROVIDERS } from "./providers.ts";

function WindowAndPrices({ model }: { model?: SavedModel }): ReactNode {
  return (
    <>
      <Input
        name="contextTokens"
        label="Context window, in tokens"
        hint="Leave it blank for a well-known model straight from Anthropic or OpenAI. For your own server, give the window that it was started with."
        type="number"
        defaultValue={model?.contextTokens}
      />
      <fieldset className="min-w-0">
        <legend className="font-medium text-[0.8125rem]">Prices, in US dollars per million tokens</legend>
        <p className="mt-1 mb-3 text-muted text-xs">
          Well-known models straight from Anthropic or OpenAI have theirs already. Without prices, cost shows
          as unknown. A blank cache price is the input price.
        </p>
        <FieldRow columns={4}>
          {Object.entries(PRICE_LABELS).map(([name, label]) => (
            <Input
              key={name}
              name={`prices.${name}`}
              label={label}
              type="number"
              min={0}
              step="any"
              defaultValue={model?.prices?.[name as keyof typeof PRICE_LABELS]}
            />
          ))}
        </FieldRow>
      </fieldset>
    </>
  );
}

export function ModelForm({ model, onSaved }: { model?: SavedModel; onSaved?(): void }): ReactNode {
  const [provider, setProvider] = useState((model?.name.split("/")[0] ?? "anthropic") as Provider);
  const queryClient = useQueryClient();
  const once = useIdempotency();
  const hasTeams = (useMe().data?.teams.length ?? 0) > 1;
  const save = useMutation({
    async mutationFn(values: FormValues): Promise<void> {
      const changes = modelChanges(values, model);
      const request = {
        ...changes,
        teamIds: readTeamIds(values),
        name: `${provider}/${values.text("name") ?? ""}`,
      };
      await (model ? api.updateModel(model.id, changes) : api.createModel(request, once(request)));
      await queryClient.invalidateQueries();
    },
    onSuccess: onSaved,
  });
  const { example, needsUrl, url: urlField } = PROVIDERS[provider];
  // Keyed, or a URL that was typed for one provider would get the next one's credentials.
  const url = (
    <Input
      key={`${provider} url`}
      code
      name="url"
      {...urlField}
      required={needsUrl}
      defaultValue={model?.url ?? ""}
    />
  );
  return (
    <Form
      request={save}
      onSubmit={save.mutate}
      errorTitle={hasStatus(save.error, 422) ? "The test call failed, so nothing was saved" : undefined}
      actions={
        <>
          <p role="status" className="min-w-48 flex-1 text-muted text-xs">
            {save.isPending
              ? "Trying a tool call. A local model can take a minute or two."
              : "Nightjar tries one real tool call before it saves a connection."}
          </p>
          <Button type="submit" variant="primary" busy={save.isPending}>
            Test and save
          </Button>
        </>
      }
    >
      {model?.fromEnvironment && (
        <Notice tone="neutral">
          NIGHTJAR_MODEL sets this model. Its address and credentials are rewritten at each start.
        </Notice>
      )}
      {!model && (
        <Radios
          legend="Provider"
          name="provider"
          options={PROVIDERS}
          value={provider}
          onChange={setProvider}
        />
      )}
      {/* The key empties the fields, so that what was typed for one provider is not sent to another. */}
      <ConnectionFields key={provider} provider={provider} model={model}>
        {!model && (
          <Input
            code
            name="name"
            label={provider === "azure" ? "Deployment" : "Model ID"}
            hint={provider === "azure" ? "Its name in your resource." : "As the provider spells it."}
            placeholder={example}
            required
          />
        )}
      </ConnectionFields>
      {needsUrl && url}
      {!model && hasTeams && <TeamChoice />}
      <MoreFields
        title={needsUrl ? "Context window and prices" : "Context window, prices and gateway"}
        fields={["contextTokens", "prices", "url"]}
        wantsOpen={model !== undefined}
      >
        <WindowAndPrices model={model} />
        {!needsUrl && url}
      </MoreFields>
    </Form>
  );
}
