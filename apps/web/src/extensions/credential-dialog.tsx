import type { McpCredential } from "@nightjar/protocol";
import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { api } from "../lib/api.ts";
import type { FormValues } from "../lib/form-values.ts";
import { Dialog } from "../ui/dialog.tsx";
import { Input, TextArea } from "../ui/fields.tsx";
import { FieldRow, Form } from "../ui/form.tsx";

interface CredentialDialogProps {
  repoId: string;
  replacing?: McpCredential;
  onSaved(): Promise<unknown>;
  onClose(): void;
}

export function CredentialDialog({ repoId, replacing, onSaved, onClose }: CredentialDialogProps): ReactNode {
  const [header, setHeader] = useState(replacing?.header ?? "Authorization");
  const [typedScheme, setScheme] = useState(replacing?.scheme);
  const scheme = typedScheme ?? (header.trim().toLowerCase() === "authorization" ? "Bearer" : "");
  const save = useMutation({
    async mutationFn(values: FormValues): Promise<void> {
      const sent = { header: header.trim(), scheme: scheme.trim(), value: values.raw("value") };
      await api.extensions.saveMcpCredential(repoId, { url: values.raw("url"), ...sent });
      await onSaved();
    },
    onSuccess: onClose,
  });
  const isFixed = replacing !== undefined;
  return (
    <Dialog
      title={isFixed ? "Replace the credential" : "Add an MCP credential"}
      lead="It is stored encrypted and never shown again. Neither the sandbox nor the model gets it."
      onClose={onClose}
    >
      <Form request={save} onSubmit={save.mutate} confirm="Save credential">
        <Input
          code
          required
          name="url"
          label="Server URL"
          placeholder="https://mcp.example.com/mcp"
          hint="As in .mcp.json. The credential goes to that scheme, host and port, and to no other."
          readOnly={isFixed}
          defaultValue={replacing?.origin}
        />
        <FieldRow>
          <Input
            code
            required
            name="header"
            label="Header"
            readOnly={isFixed}
            value={header}
            onChange={(change) => setHeader(change.target.value)}
          />
          <Input
            code
            name="scheme"
            label="Scheme"
            placeholder="None"
            value={scheme}
            onChange={(change) => setScheme(change.target.value)}
          />
        </FieldRow>
        <TextArea
          code
          required
          name="value"
          label="Value"
          hint={`Sent as ${header}: ${scheme} VALUE`}
          autoFocus={isFixed}
        />
      </Form>
    </Dialog>
  );
}
