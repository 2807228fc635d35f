"use client";

import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api } from "../lib/api.ts";
import type { FormValues } from "../lib/form-values.ts";
import { Button, ButtonLink } from "../ui/button.tsx";
import { Input } from "../ui/fields.tsx";
import { Form } from "../ui/form.tsx";
import { Notice } from "../ui/notice.tsx";
import { Loaded } from "../ui/states.tsx";
import { Doorway } from "./doorway.tsx";
import { useLinkToken } from "./link-token.ts";
import { NewPasswordField } from "./password-dialog.tsx";
import { useSignInState } from "./sign-in-state.ts";

export function OpenPrintedLink(): ReactNode {
  return (
    <Notice tone="accent" title="There is no account yet">
      Open the one-time link that Nightjar printed when it started. It makes the first admin.
    </Notice>
  );
}

function FirstAdminForm(): ReactNode {
  const token = useLinkToken();
  const create = useMutation({
    mutationFn: (values: FormValues) =>
      api.createFirstAdmin({
        token: token ?? "",
        name: values.raw("name"),
        email: values.raw("email"),
        password: values.raw("password"),
      }),
    onSuccess: () => location.replace("/start"),
  });
  if (!token) return <OpenPrintedLink />;
  const busy = create.isPending || create.isSuccess;
  return (
    <Form
      request={create}
      onSubmit={create.mutate}
      actions={
        <Button type="submit" variant="primary" className="w-full" busy={busy}>
          Create account
        </Button>
      }
    >
      <Input name="name" label="Name" autoComplete="name" required autoFocus />
      <Input name="email" label="Email" type="email" autoComplete="username" required />
      <NewPasswordField name="password" label="Password" />
    </Form>
  );
}

export function Welcome(): ReactNode {
  return (
    <Doorway
      title="Welcome to Nightjar"
      lead="Hand it a task, close the laptop, and find a branch in the morning."
    >
      <Loaded query={useSignInState()}>
        {({ needsFirstAdmin }) =>
          needsFirstAdmin ? (
            <FirstAdminForm />
          ) : (
            <Notice
              tone="accent"
              title="This link has done its job"
              actions={<ButtonLink href="/">Continue</ButtonLink>}
            >
              The first admin already exists.
            </Notice>
          )
        }
      </Loaded>
    </Doorway>
  );
}
