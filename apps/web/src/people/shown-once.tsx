import type { OneTimeLink } from "@nightjar/protocol";
import type { ReactNode } from "react";
import { formatMoment } from "../lib/format.ts";
import { Button } from "../ui/button.tsx";
import { Copyable } from "../ui/copyable.tsx";
import { Notice } from "../ui/notice.tsx";

interface ShownOnceProps {
  what: string;
  text: string;
  onClose(): void;
  children: ReactNode;
}

/** Takes the place of the form that made it. */
export function ShownOnce({ what, text, onClose, children }: ShownOnceProps): ReactNode {
  return (
    <div className="space-y-4">
      <Notice tone="good" title={`Copy the ${what} now. It is not shown again.`}>
        {children}
      </Notice>
      <Copyable what={what} text={text} />
      <div className="flex justify-end">
        <Button variant="primary" onClick={onClose} autoFocus>
          Done
        </Button>
      </div>
    </div>
  );
}

export function ShownLink({
  made,
  email,
  onClose,
}: {
  made: OneTimeLink;
  email: string;
  onClose(): void;
}): ReactNode {
  const delivery = made.emailed
    ? `It is also on its way to ${email}.`
    : `No mail server is set, so send it to ${email} yourself.`;
  return (
    <ShownOnce what="link" text={made.link} onClose={onClose}>
      {delivery} It works once, until {formatMoment(made.expiresAt)}.
    </ShownOnce>
  );
}
