import type { CreateSecretRequest, Secret, SecretAttachment, SecretKind } from "@nightjar/protocol";
import { useMutation, useQueryClient } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { api } from "../lib/api.ts";
import type { FormValues } from "../lib/form-values.ts";
import { hostKey } from "../task/log/entries.ts";
import { Dialog } from "../ui/dialog.tsx";
import { Choice, Input, Radios, TextArea } from "../ui/fields.tsx";
import { FieldRow, Form } from "../ui/form.tsx";

const HTTPS_PORT = 443;

export const SECRET_KINDS: Record<SecretKind, { label: string; hint: string }> = {
  setup: { label: "Setup only", hint: "A variable of the setup command, and not of the agent's." },
  agent: { label: "Visible to the agent", hint: "A variable of every command, so the agent can read it." },
  proxy: {
    label: "Attached by the proxy",
    hint: "Added to requests for one host. The sandbox never holds it.",
  },
};

export function attachedHost(attachment: SecretAttachment): string {
  return hostKey(attachment).replace(new RegExp(`:${HTTPS_PORT}$`), "");
}

function AttachmentFields({ saved }: { saved?: SecretAttachment | null }): ReactNode {
  const [header, setHeader] = useState(saved?.header ?? "Authorization");
  const [typedScheme, setScheme] = useState(saved?.username ? undefined : saved?.scheme);
  const [username, setUsername] = useState(saved?.username ?? "");
  const isLogin = username.trim() !== "";
  const scheme = isLogin
    ? "Basic"
    : (typedScheme ?? (/^authorization$/i.test(header.trim()) ? "Bearer" : ""));
  return (
    <>
      <FieldRow>
        <Input
          code
          required
          name="host"
          label="Host"
          placeholder="api.example.com"
          hint="With its port, unless that is 443."
          defaultValue={saved ? attachedHost(saved) : ""}
        />
        <Input
          code
          name="path"
          label="Path"
          placeholder="The whole host"
          hint="Such as /team/lib. It covers all below it."
          defaultValue={saved?.path}
        />
      </FieldRow>
      <Input
        code
        name="username"
        label="Basic login"
        placeholder="None"
        hint="A username, which makes the value its password. Git hosts and Python indexes want one."
        value={username}
        onChange={({ target }) => setUsername(target.value)}
      />
      <FieldRow>
        <Input
          code
          required
          name="header"
          label="Header"
          value={header}
          onChange={({ target }) => setHeader(target.value)}
        />
        <Input
          code
          name="scheme"
          label="Scheme"
          placeholder="None"
          hint={`Sent as ${header}: ${scheme} ${isLogin ? "LOGIN" : "VALUE"}`}
          readOnly={isLogin}
          value={scheme}
          onChange={({ target }) => setScheme(target.value)}
        />
      </FieldRow>
      <Choice
        name="readOnly"
        label="Read-only"
        hint="Downloads and git fetches go through, and a write never does. Without this, methods other than GET and HEAD need a rule or an approval."
        defaultChecked={saved?.readOnly}
      />
    </>
  );
}

function readSecret(values: FormValues): CreateSecretRequest {
  const kind = values.raw("kind") as SecretKind;
  const trimmed = (name: string): string => values.raw(name).trim();
  return {
    kind,
    name: trimmed("name"),
    value: values.raw("value"),
    ...(kind === "proxy" && {
      host: trimmed("host"),
      header: trimmed("header"),
      scheme: trimmed("scheme"),
      path: values.text("path"),
      username: values.text("username"),
      readOnly: values.checked("readOnly"),
    }),
  };
}

interface SecretDialogProps {
  repoId: string;
  secrets: Secret[];
  replacing?: Secret;
  onClose(): void;
}

export function SecretDialog({ repoId, secrets, replacing, onClose }: SecretDialogProps): ReactNode {
  const [name, setName] = useState(replacing?.name ?? "");
  const [kind, setKind] = useState(replacing?.kind ?? "setup");
  const queryClient = useQueryClient();
  const save = useMutation({
    async mutationFn(values: FormValues): Promise<void> {
      await api.saveSecret(repoId, readSecret(values));
      await queryClient.invalidateQueries({ queryKey: ["secrets", repoId] });
    },
    onSuccess: onClose,
  });
  const isTaken = secrets.some((secret) => secret.name === name.trim());
  return (
    <Dialog
      title={replacing ? `Replace ${replacing.name}` : "Add a secret"}
      lead="It is stored encrypted, masked in logs and diffs, and never shown again."
      onClose={onClose}
    >
      <Form request={save} onSubmit={save.mutate} confirm={isTaken ? "Replace secret" : "Save secret"}>
        <Input
          code
          required
          name="name"
          label="Name"
          placeholder="NPM_TOKEN"
          hint={isTaken && !replacing && "A secret of this name exists, and will be replaced."}
          readOnly={replacing !== undefined}
          value={name}
          onChange={({ target }) => setName(target.value)}
        />
        {/* A password field would drop the line breaks of a key, and offer to remember it. */}
        <TextArea code required name="value" label="Value" autoFocus={replacing !== undefined} />
        <Radios legend="Kind" name="kind" options={SECRET_KINDS} value={kind} onChange={setKind} />
        {kind === "proxy" && <AttachmentFields saved={replacing?.attachment} />}
      </Form>
    </Dialog>
  );
}
