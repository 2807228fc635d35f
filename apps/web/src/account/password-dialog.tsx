import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { toast } from "sonner";
import { api } from "../lib/api.ts";
import type { FormValues } from "../lib/form-values.ts";
import { Dialog } from "../ui/dialog.tsx";
import { Input } from "../ui/fields.tsx";
import { Form } from "../ui/form.tsx";

export function NewPasswordField({ name, label }: { name: string; label: string }): ReactNode {
  return (
    <Input
      name={name}
      label={label}
      hint="At least 10 characters."
      type="password"
      autoComplete="new-password"
      required
    />
  );
}

export function PasswordDialog({ onClose }: { onClose(): void }): ReactNode {
  const change = useMutation({
    mutationFn: (values: FormValues) =>
      api.changePassword({
        currentPassword: values.raw("currentPassword"),
        newPassword: values.raw("newPassword"),
      }),
    onSuccess() {
      toast("Password changed");
      onClose();
    },
  });
  return (
    <Dialog
      title="Change your password"
      lead="You stay signed in here, and are signed out everywhere else."
      onClose={onClose}
    >
      <Form request={change} onSubmit={change.mutate} confirm="Change password">
        <Input
          name="currentPassword"
          label="Current password"
          type="password"
          autoComplete="current-password"
          required
        />
        <NewPasswordField name="newPassword" label="New password" />
      </Form>
    </Dialog>
  );
}
