"use client";

import { UserPlus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useIsAdmin } from "../lib/queries.ts";
import { Button } from "../ui/button.tsx";
import { Page } from "../ui/page.tsx";
import { InvitationsSection, InviteDialog } from "./invitations.tsx";
import { PeopleSection } from "./people-section.tsx";
import { TeamsSection } from "./teams-section.tsx";
import { TokensSection } from "./tokens.tsx";

export function PeoplePage(): ReactNode {
  const [inviting, setInviting] = useState(false);
  if (!useIsAdmin()) {
    return (
      <Page narrow title="People" lead="An admin invites people, and sets their teams and roles.">
        <TeamsSection />
      </Page>
    );
  }
  const invite = (
    <Button icon={UserPlus} onClick={() => setInviting(true)}>
      Invite
    </Button>
  );
  return (
    <Page narrow title="People" lead="Who can come in, and what they may do." actions={invite}>
      <PeopleSection />
      <InvitationsSection />
      <TeamsSection />
      <TokensSection of="service" />
      {inviting && <InviteDialog onClose={() => setInviting(false)} />}
    </Page>
  );
}
