import type { Invitation } from "@nightjar/protocol";
import { RotateCw, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api } from "../lib/api.ts";
import { useIdempotency } from "../lib/hooks.ts";
import { DeleteDialog } from "../ui/dialog.tsx";
import { Input } from "../ui/fields.tsx";
import { Badge } from "../ui/notice.tsx";
import { Section } from "../ui/section.tsx";
import { Loaded, Nothing } from "../ui/states.tsx";
import { Expiry, hasExpired } from "./expiry.tsx";
import { FormDialog } from "./form-dialog.tsx";
import { useInvitations, useRefresh, useStandingInWords } from "./queries.ts";
import { Row, Rows } from "./row.tsx";
import { ShownLink } from "./shown-once.tsx";
import { StandingFields, useStandingReader } from "./standing-fields.tsx";

export function InviteDialog({ earlier, onClose }: { earlier?: Invitation; onClose(): void }): ReactNode {
  const once = useIdempotency();
  const readStanding = useStandingReader();
  return (
    <FormDialog
      title={earlier ? "Invite again" : "Invite someone"}
      lead={earlier ? "The earlier link stops working." : "They get a link that makes their account."}
      confirm="Make the invitation"
      save={(values) => {
        const request = { email: values.raw("email"), ...readStanding(values) };
        return api.people.invite(request, once(request));
      }}
      show={(made) => <ShownLink made={made} email={made.email} onClose={onClose} />}
      onClose={onClose}
    >
      <Input
        name="email"
        label="Email"
        type="email"
        autoComplete="off"
        defaultValue={earlier?.email}
        readOnly={earlier !== undefined}
        required
      />
      <StandingFields saved={earlier} />
    </FormDialog>
  );
}

function InvitationRow({ invitation }: { invitation: Invitation }): ReactNode {
  const { id, email, isAdmin, invitedBy, expiresAt } = invitation;
  const [dialog, setDialog] = useState<"again" | "revoke">();
  const close = (): void => setDialog(undefined);
  const refresh = useRefresh();
  return (
    <>
      <Row
        name={email}
        badges={
          <>
            {isAdmin && <Badge tone="accent">Admin</Badge>}
            {hasExpired(expiresAt) && <Badge tone="warn">Expired</Badge>}
          </>
        }
        facts={[
          useStandingInWords()(invitation),
          `Invited by ${invitedBy.name}`,
          <Expiry key="expiry" time={expiresAt} />,
        ]}
        actions={[
          { label: "Invite again", icon: RotateCw, run: () => setDialog("again") },
          { label: "Revoke", icon: Trash2, run: () => setDialog("revoke") },
        ]}
      />
      {dialog === "again" && <InviteDialog earlier={invitation} onClose={close} />}
      {dialog === "revoke" && (
        <DeleteDialog
          title={`Revoke the invitation of ${email}?`}
          lead="Its link stops working."
          labels={{ keep: "Keep it", confirm: "Revoke" }}
          onDelete={() => api.people.revokeInvitation(id).then(refresh)}
          onClose={close}
        />
      )}
    </>
  );
}

export function InvitationsSection(): ReactNode {
  return (
    <Section title="Invitations" lead="Nobody joins without one, by password or by single sign-on.">
      <Loaded query={useInvitations()}>
        {(invitations) =>
          invitations.length === 0 ? (
            <Nothing>No invitation is waiting.</Nothing>
          ) : (
            <Rows>
              {/* By email, which outlasts the new id that inviting again gives. */}
              {invitations.map((invitation) => (
                <InvitationRow key={invitation.email} invitation={invitation} />
              ))}
            </Rows>
          )
        }
      </Loaded>
    </Section>
  );
}
