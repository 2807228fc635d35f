import type { Provider, SavedModel } from "@nightjar/protocol";
import { useMutation, useQueryClient } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { api, hasStatus } from "../lib/api.ts";
import type { FormValues } from "../lib/form-values.ts";
import { useIdempotency } from "../lib/hooks.ts";
import { Button } from "../ui/button.tsx";
import { Choice, Input, Radios } from "../ui/fields.tsx";
import { FieldRow, Form, MoreFields } from "../ui/form.tsx";
import { Notice } from "../ui/notice.tsx";
import { modelChanges, PRICE_LABELS } from "./model-request.ts";

const PROVIDERS: Record<Provider, { label: string; hint: string; example: string }> = {
  anthropic: { label: "Anthropic", hint: "Claude models", example: "claude-sonnet-4-6" },
  openai: { label: "OpenAI", hint: "GPT models", example: "gpt-5.4" },
  "openai-compatible": {
    label: "OpenAI-compatible",
    hint: "Ollama, llama.cpp, vLLM",
    example: "qwen3-coder",
  },
};

function WindowAndPrices({ model }: { model?: SavedModel }): ReactNode {
  return (
    <>
      <Input
        name="contextTokens"
        label="Context window, in tokens"
        hint="Leave it blank for a well-known model. For your own server, give the window that it was started with."
        type="number"
        defaultValue={model?.contextTokens}
      />
      <fieldset className="min-w-0">
        <legend className="font-medium text-[0.8125rem]">Prices, in US dollars per million tokens</legend>
        <p className="mt-1 mb-3 text-muted text-xs">
          Well-known models have theirs already. Without prices, cost shows as unknown. A blank cache price is
          the input price.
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
  const save = useMutation({
    async mutationFn(values: FormValues): Promise<void> {
      const changes = modelChanges(values, model);
      const request = { ...changes, name: `${provider}/${values.text("name") ?? ""}` };
      await (model ? api.updateModel(model.id, changes) : api.createModel(request, once(request)));
      await queryClient.invalidateQueries();
    },
    onSuccess: onSaved,
  });
  const ownServer = provider === "openai-compatible";
  const url = (
    <Input
      code
      name="url"
      label="Server URL"
      hint={ownServer ? "It ends in /v1." : "Only for a gateway or proxy. It ends in /v1."}
      placeholder={ownServer ? "http://localhost:11434/v1" : undefined}
      required={ownServer}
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
          NIGHTJAR_MODEL sets this model. Its URL and key are rewritten at each start.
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
      <FieldRow>
        {!model && (
          <Input
            code
            name="name"
            label="Model ID"
            hint="As the provider spells it."
            placeholder={PROVIDERS[provider].example}
            required
          />
        )}
        <Input
          code
          name="key"
          label="API key"
          type="password"
          autoComplete="new-password"
          hint={
            model?.hasKey
              ? "Leave it blank to keep the saved key."
              : `${ownServer ? "If the server wants one. " : ""}Stored encrypted.`
          }
        />
      </FieldRow>
      {model?.hasKey && <Choice name="removeKey" label="Remove the saved key" />}
      {ownServer && url}
      <MoreFields
        title={ownServer ? "Context window and prices" : "Context window, prices and gateway"}
        fields={["contextTokens", "prices", "url"]}
        wantsOpen={model !== undefined}
      >
        <WindowAndPrices model={model} />
        {!ownServer && url}
      </MoreFields>
    </Form>
  );
}
