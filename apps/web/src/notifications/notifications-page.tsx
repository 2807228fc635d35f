"use client";

import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api } from "../lib/api.ts";
import { useIsAdmin } from "../lib/queries.ts";
import { Page } from "../ui/page.tsx";
import { Loaded } from "../ui/states.tsx";
import { Browsers } from "./browsers.tsx";
import { Choices } from "./choices.tsx";
import { MailServer } from "./mail-server.tsx";
import { MINE_KEY } from "./shared.tsx";
import { TeamWebhooks } from "./team-webhook.tsx";

export function NotificationsPage(): ReactNode {
  const mine = useQuery({ queryKey: MINE_KEY, queryFn: () => api.reports.getNotifications() });
  const isAdmin = useIsAdmin();
  return (
    <Page narrow title="Notifications" lead="Hear what needs you, and sleep through the rest.">
      <Loaded query={mine}>
        {(data) => (
          <>
            <Choices {...data} />
            <Browsers {...data} />
          </>
        )}
      </Loaded>
      {isAdmin && <MailServer />}
      {isAdmin && <TeamWebhooks />}
    </Page>
  );
}
