"use client";

import { SSO_REFUSALS } from "@nightjar/protocol";
import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api } from "../lib/api.ts";
import type { FormValues } from "../lib/form-values.ts";
import { returnUrl } from "../lib/return-path.ts";
import { Button } from "../ui/button.tsx";
import { Input } from "../ui/fields.tsx";
import { Form } from "../ui/form.tsx";
import { Notice } from "../ui/notice.tsx";
import { Loaded } from "../ui/states.tsx";
import { Doorway } from "./doorway.tsx";
import { useSignInState } from "./sign-in-state.ts";
import { SsoButton } from "./sso-button.tsx";
import { OpenPrintedLink } from "./welcome.tsx";

function SignInForm(): ReactNode {
  const signIn = useMutation({
    mutationFn: (values: FormValues) =>
      api.signIn({ email: values.raw("email"), password: values.raw("password") }),
    onSuccess: () => location.replace(returnUrl(location.href)),
  });
  const refusal = new Map(Object.entries(SSO_REFUSALS)).get(
    new URLSearchParams(location.search).get("sso") ?? "",
  );
  const busy = signIn.isPending || signIn.isSuccess;
  return (
    <Form
      request={signIn}
      onSubmit={signIn.mutate}
      actions={
        <Button type="submit" variant="primary" className="w-full" busy={busy}>
          Sign in
        </Button>
      }
    >
      {refusal && signIn.isIdle && <Notice tone="bad">{refusal}</Notice>}
      <SsoButton next={returnUrl(location.href)} otherwise="or with a password" />
      <Input name="email" label="Email" type="email" autoComplete="username" required autoFocus />
      <Input
        name="password"
        label="Password"
        type="password"
        autoComplete="current-password"
        required
        hint={
          <>
            Forgotten? Ask an admin for a reset link, or on the server run{" "}
            <code className="whitespace-nowrap">nightjar reset-password EMAIL</code>.
          </>
        }
      />
    </Form>
  );
}

export function SignIn(): ReactNode {
  return (
    <Doorway title="Sign in" lead="See what the agents did while you were away.">
      <Loaded query={useSignInState()}>
        {({ needsFirstAdmin }) => (needsFirstAdmin ? <OpenPrintedLink /> : <SignInForm />)}
      </Loaded>
    </Doorway>
  );
}
