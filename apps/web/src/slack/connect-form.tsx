import type { SlackSettings, SlackTransport } from "@nightjar/protocol";
import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { api } from "../lib/api.ts";
import type { FormValues } from "../lib/form-values.ts";
import { Button } from "../ui/button.tsx";
import { Copyable } from "../ui/copyable.tsx";
import { Input, Radios } from "../ui/fields.tsx";
import { Form, MoreFields } from "../ui/form.tsx";
import { Notice } from "../ui/notice.tsx";
import { useRefreshSlack } from "./shared.ts";

const SLACK_API_URL = "https://slack.com/api/";
const TRANSPORTS = {
  socket: { label: "Socket Mode", hint: "Nightjar calls Slack. It needs no public address." },
  http: { label: "Public address", hint: "Slack sends signed requests to this service." },
};
const SECOND_SECRET = {
  socket: {
    name: "appToken",
    label: "App-level token",
    placeholder: "xapp-",
    hint: "Make one under Basic Information, with the scope connections:write.",
  },
  http: { name: "signingSecret", label: "Signing secret", hint: "Under Basic Information." },
};
const SECRET = { type: "password", code: true, required: true } as const;

function Step({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <div className="space-y-3 border-t pt-4">
      <h3 className="font-medium">{title}</h3>
      {children}
    </div>
  );
}

export function ConnectForm({
  connection,
  manifests,
  onDone,
}: SlackSettings & { onDone(): void }): ReactNode {
  const [transport, setTransport] = useState<SlackTransport>(connection?.transport ?? "socket");
  const manifest = manifests[transport];
  const refresh = useRefreshSlack();
  const save = useMutation({
    async mutationFn(values: FormValues): Promise<void> {
      await api.slack.connectSlack({
        ...{ transport, apiUrl: values.raw("apiUrl"), botToken: values.raw("botToken") },
        ...{ appToken: values.text("appToken"), signingSecret: values.text("signingSecret") },
      });
      await refresh();
      onDone();
    },
  });
  const actions = (
    <>
      {connection && <Button onClick={onDone}>Cancel</Button>}
      <Button type="submit" variant="primary" busy={save.isPending} disabled={!manifest}>
        Connect
      </Button>
    </>
  );
  return (
    <Form request={save} onSubmit={save.mutate} actions={actions}>
      <Radios
        legend="How Slack reaches Nightjar"
        name="transport"
        options={TRANSPORTS}
        value={transport}
        onChange={setTransport}
      />
      {!manifest && (
        <Notice tone="warn">Set NIGHTJAR_PUBLIC_URL to an https address that Slack can reach first.</Notice>
      )}
      {manifest && (
        <>
          <Step title="1. Make the app">
            <p className="text-muted">
              At api.slack.com/apps, choose Create New App, then From a manifest, and paste this. Then install
              the app to your workspace.
            </p>
            <div className="*:max-h-44 *:overflow-y-auto [&_button]:sticky [&_button]:top-0">
              <Copyable what="manifest" text={manifest} />
            </div>
          </Step>
          <Step title="2. Paste its tokens">
            <Input
              name="botToken"
              label="Bot token"
              placeholder="xoxb-"
              hint="Under OAuth & Permissions. Tokens are tried, encrypted and never shown again."
              {...SECRET}
            />
            <Input key={transport} {...SECOND_SECRET[transport]} {...SECRET} />
            <MoreFields title="Advanced" fields={["apiUrl"]} look="quiet">
              <Input
                name="apiUrl"
                label="Web API address"
                type="url"
                code
                required
                hint="Change it only for a Slack that has another address, such as GovSlack."
                defaultValue={connection?.apiUrl ?? SLACK_API_URL}
              />
            </MoreFields>
          </Step>
        </>
      )}
    </Form>
  );
}
