import type { MailSecurity, MailSettings } from "@nightjar/protocol";
import { useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { toast } from "sonner";
import { api } from "../lib/api.ts";
import type { FormValues } from "../lib/form-values.ts";
import { useMe } from "../lib/queries.ts";
import { Button } from "../ui/button.tsx";
import { DeleteDialog } from "../ui/dialog.tsx";
import { Input, Select } from "../ui/fields.tsx";
import { FieldRow, Form } from "../ui/form.tsx";
import { Notice } from "../ui/notice.tsx";
import { Section } from "../ui/section.tsx";
import { Loaded } from "../ui/states.tsx";
import { MINE_KEY, TestOutcome } from "./shared.tsx";

const SECURITY_WORDS: Record<MailSecurity, string> = {
  starttls: "STARTTLS, usually on port 587",
  tls: "TLS, usually on port 465",
  none: "None: all is sent in the clear",
};

function MailForm({ server, trouble, hasPublicUrl }: MailSettings): ReactNode {
  const to = useMe().data?.email ?? "";
  const [isRemoving, setRemoving] = useState(false);
  const queryClient = useQueryClient();
  const refresh = (): Promise<void> => queryClient.invalidateQueries({ queryKey: MINE_KEY });
  const test = useMutation({ mutationFn: () => api.reports.testMailServer({ to }) });
  const save = useMutation({
    async mutationFn(values: FormValues): Promise<void> {
      test.reset();
      await api.reports.saveMailServer({
        ...{ host: values.raw("host"), port: Number(values.raw("port")), from: values.raw("from") },
        security: values.raw("security") as MailSecurity,
        ...{ username: values.text("username"), password: values.raw("password") || undefined },
      });
      await refresh();
      if (values.checked("test")) test.mutate();
      else toast("Saved the mail server");
    },
  });
  const actions = (
    <>
      {server && (
        <Button variant="danger" className="mr-auto" onClick={() => setRemoving(true)}>
          Remove
        </Button>
      )}
      <Button type="submit" disabled={save.isPending}>
        Save
      </Button>
      <Button type="submit" name="test" variant="primary" busy={save.isPending || test.isPending}>
        Save and test
      </Button>
    </>
  );
  return (
    <>
      {trouble && (
        <Notice tone="warn" title="The latest email did not go out">
          {trouble}
        </Notice>
      )}
      {server && !hasPublicUrl && (
        <Notice tone="warn">
          Links in notifications lead to the address that the service listens on. Set NIGHTJAR_PUBLIC_URL to
          the one that people open.
        </Notice>
      )}
      <Form request={save} onSubmit={save.mutate} actions={actions}>
        <div className="grid grid-cols-[1fr_6rem] gap-4">
          <Input
            name="host"
            label="Host"
            code
            required
            placeholder="smtp.example.com"
            defaultValue={server?.host}
          />
          <Input
            name="port"
            label="Port"
            type="number"
            min={1}
            max={65_535}
            required
            defaultValue={server?.port ?? 587}
          />
        </div>
        <FieldRow>
          <Select name="security" label="Security" defaultValue={server?.security}>
            {Object.entries(SECURITY_WORDS).map(([value, words]) => (
              <option key={value} value={value}>
                {words}
              </option>
            ))}
          </Select>
          <Input name="from" label="Sender's address" type="email" required defaultValue={server?.from} />
          <Input
            name="username"
            label="User name"
            autoComplete="off"
            hint="Leave it empty if the server wants none."
            defaultValue={server?.username ?? ""}
          />
          <Input
            name="password"
            label="Password"
            type="password"
            autoComplete="new-password"
            hint={server?.username && "Leave it empty to keep the saved one."}
          />
        </FieldRow>
      </Form>
      <TestOutcome test={test} />
      {isRemoving && (
        <DeleteDialog
          title="Remove the mail server?"
          lead="No notification or invitation is then sent by email."
          labels={{ keep: "Keep it", confirm: "Remove" }}
          onDelete={() => api.reports.removeMailServer().then(refresh).then(test.reset)}
          onClose={() => setRemoving(false)}
        />
      )}
    </>
  );
}

export function MailServer(): ReactNode {
  const settings = useQuery({
    queryKey: [...MINE_KEY, "mail server"],
    queryFn: () => api.reports.getMailServer(),
  });
  return (
    <Section
      title="Mail server"
      lead="The SMTP server for everyone's email. A test goes to you. Only admins see this."
    >
      <Loaded query={settings}>{(data) => <MailForm {...data} />}</Loaded>
    </Section>
  );
}
