import type { Provider, SavedModel } from "@nightjar/protocol";
import { type ReactNode, useState } from "react";
import { Choice, Input, Radios, TextArea } from "../ui/fields.tsx";
import { FieldRow } from "../ui/form.tsx";

interface Props {
  provider: Provider;
  model?: SavedModel;
  /** The model's name, which shares the first row. */
  children: ReactNode;
}

const SECRET = { code: true, type: "password", autoComplete: "new-password" } as const;
const AWS_CREDENTIALS = {
  accessKey: { label: "Access key", hint: "Of an IAM user or role" },
  key: { label: "Bedrock API key", hint: "From the Bedrock console" },
};

function secretHint(model: SavedModel | undefined): string {
  return model?.hasKey ? "Leave it blank to keep the saved key." : "Stored encrypted.";
}

function BedrockFields({ model, children }: Props): ReactNode {
  const [kind, setKind] = useState<keyof typeof AWS_CREDENTIALS>("accessKey");
  const secret = { ...SECRET, hint: secretHint(model), required: !model };
  return (
    <>
      <FieldRow>
        {children}
        <Input
          code
          name="region"
          label="Region"
          placeholder="us-east-1"
          required
          defaultValue={model?.region ?? ""}
        />
      </FieldRow>
      <Radios
        legend={model ? "New credentials" : "Credentials"}
        name="credentials"
        options={AWS_CREDENTIALS}
        value={kind}
        onChange={setKind}
      />
      {kind === "key" ? (
        <Input name="key" label="API key" {...secret} />
      ) : (
        <>
          <FieldRow>
            <Input code name="accessKeyId" label="Access key ID" required={!model} />
            <Input name="secretAccessKey" label="Secret access key" {...secret} />
          </FieldRow>
          <Input
            {...SECRET}
            name="sessionToken"
            label="Session token"
            hint="Only for temporary credentials. Nightjar cannot renew them."
          />
        </>
      )}
    </>
  );
}

function VertexFields({ model, children }: Props): ReactNode {
  return (
    <>
      {children}
      <FieldRow>
        <Input code name="project" label="Project ID" required defaultValue={model?.project ?? ""} />
        <Input
          code
          name="location"
          label="Location"
          placeholder="global"
          required
          defaultValue={model?.location ?? ""}
        />
      </FieldRow>
      <TextArea
        code
        name="serviceAccountKey"
        label="Service account key"
        hint={`The whole JSON file. ${secretHint(model)}`}
        rows={3}
        required={!model}
      />
    </>
  );
}

function KeyFields({ provider, model, children }: Props): ReactNode {
  const isNeeded = provider === "google" || provider === "azure";
  const prefix = provider === "openai-compatible" && !model?.hasKey ? "If the server wants one. " : "";
  return (
    <>
      <FieldRow>
        {children}
        <Input
          {...SECRET}
          name="key"
          label="API key"
          hint={prefix + secretHint(model)}
          required={isNeeded && !model}
        />
      </FieldRow>
      {model?.hasKey && !isNeeded && <Choice name="removeKey" label="Remove the saved key" />}
    </>
  );
}

export function ConnectionFields(props: Props): ReactNode {
  if (props.provider === "bedrock") return <BedrockFields {...props} />;
  return props.provider === "vertex" ? <VertexFields {...props} /> : <KeyFields {...props} />;
}
