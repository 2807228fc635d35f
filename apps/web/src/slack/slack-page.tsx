"use client";

import { useQuery } from "@tanstack/react-query";
import { MessagesSquare } from "lucide-react";
import type { ReactNode } from "react";
import { api } from "../lib/api.ts";
import { useIsAdmin } from "../lib/queries.ts";
import { Page } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Channels } from "./channels.tsx";
import { Connection } from "./connection.tsx";
import { LinkedPeople } from "./linked-people.tsx";
import { OwnLink } from "./own-link.tsx";
import { SLACK_KEY } from "./shared.ts";

export function SlackPage(): ReactNode {
  const mine = useQuery({ queryKey: SLACK_KEY, queryFn: () => api.slack.getMySlack() });
  const isAdmin = useIsAdmin();
  return (
    <Page
      narrow
      title="Slack"
      lead="Start tasks with a mention, follow them in a thread, and approve with a button."
    >
      <Loaded query={mine}>
        {({ app, linkedTo }) => (
          <>
            {app && <OwnLink app={app} linkedTo={linkedTo} />}
            {!app && !isAdmin && (
              <Empty icon={MessagesSquare} title="Slack is not set up">
                An admin can connect a workspace on this page.
              </Empty>
            )}
            {isAdmin && <Connection />}
            {isAdmin && app && <Channels botName={app.botName} />}
            {isAdmin && app && <LinkedPeople />}
          </>
        )}
      </Loaded>
    </Page>
  );
}
