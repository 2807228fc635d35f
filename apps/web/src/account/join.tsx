"use client";

import type { LinkPurpose } from "@nightjar/protocol";
import { useMutation, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api, hasStatus } from "../lib/api.ts";
import type { FormValues } from "../lib/form-values.ts";
import { Button, ButtonLink } from "../ui/button.tsx";
import { Input } from "../ui/fields.tsx";
import { Form } from "../ui/form.tsx";
import { Loaded } from "../ui/states.tsx";
import { Doorway } from "./doorway.tsx";
import { useLinkToken } from "./link-token.ts";
import { NewPasswordField } from "./password-dialog.tsx";
import { SsoButton } from "./sso-button.tsx";

function PasswordForm({
  token,
  purpose: { kind, email },
}: {
  token: string;
  purpose: LinkPurpose;
}): ReactNode {
  const isInvitation = kind === "invitation";
  const use = useMutation({
    mutationFn(values: FormValues) {
      const request = { token, password: values.raw("password") };
      return isInvitation
        ? api.people.join({ ...request, name: values.raw("name") })
        : api.people.resetPassword(request);
    },
    onSuccess: () => location.replace("/"),
  });
  return (
    <Form
      request={use}
      onSubmit={use.mutate}
      actions={
        <Button type="submit" variant="primary" className="w-full" busy={use.isPending || use.isSuccess}>
          {isInvitation ? "Create account" : "Save and sign in"}
        </Button>
      }
    >
      {isInvitation && <SsoButton otherwise="or choose a password" />}
      <Input name="email" label="Email" autoComplete="username" value={email} readOnly />
      {isInvitation && <Input name="name" label="Name" autoComplete="name" required />}
      <NewPasswordField name="password" label={isInvitation ? "Password" : "New password"} />
    </Form>
  );
}

function wordsFor(purpose: LinkPurpose | undefined): { title: string; lead: string } {
  if (purpose?.kind === "reset")
    return { title: "Choose a new password", lead: "You will be signed out everywhere else." };
  const lead = purpose
    ? `${purpose.invitedBy} has invited you. You will be ${purpose.standing}.`
    : "Checking your link.";
  return { title: "Join Nightjar", lead };
}

/** Where an invitation's link and a reset link both lead. */
export function Join(): ReactNode {
  const token = useLinkToken();
  const query = useQuery({
    queryKey: ["link", token],
    queryFn: () => api.people.readLink({ token: token ?? "" }),
    enabled: Boolean(token),
    staleTime: Infinity,
    refetchOnWindowFocus: false,
  });
  if (token === "" || hasStatus(query.error, 410) || hasStatus(query.error, 400)) {
    return (
      <Doorway
        title="This link does not work"
        lead="It has been used, has expired, or was not copied whole. Ask an admin for a new one."
      >
        <ButtonLink href="/sign-in" className="w-full">
          Go to sign-in
        </ButtonLink>
      </Doorway>
    );
  }
  return (
    <Doorway {...wordsFor(query.data)}>
      <Loaded query={query}>{(purpose) => <PasswordForm token={token ?? ""} purpose={purpose} />}</Loaded>
    </Doorway>
  );
}
