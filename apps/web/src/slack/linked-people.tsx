import type { SlackLink } from "@nightjar/protocol";
import { allItems } from "@nightjar/sdk";
import { useQuery } from "@tanstack/react-query";
import { Unlink } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api } from "../lib/api.ts";
import { Button } from "../ui/button.tsx";
import { DeleteDialog } from "../ui/dialog.tsx";
import { Section } from "../ui/section.tsx";
import { Loaded, Nothing } from "../ui/states.tsx";
import { Ago } from "../ui/time.tsx";
import { SLACK_KEY, useRefreshSlack } from "./shared.ts";

function LinkRow({ person, slackUser, createdAt }: SlackLink): ReactNode {
  const [isUnlinking, setUnlinking] = useState(false);
  const refresh = useRefreshSlack();
  return (
    <li className="flex items-center gap-3 px-3 py-2">
      <div className="wrap-anywhere min-w-0 flex-1">
        <p className="font-medium text-[0.8125rem]">
          {person.name} <span className="font-normal text-muted">{person.email}</span>
        </p>
        <p className="text-muted text-xs">
          @{slackUser.handle} · {slackUser.id} · Linked <Ago time={createdAt} />
        </p>
      </div>
      <Button
        variant="quiet"
        icon={Unlink}
        aria-label={`Unlink ${person.name}`}
        onClick={() => setUnlinking(true)}
      />
      {isUnlinking && (
        <DeleteDialog
          title={`Unlink ${person.name}?`}
          lead={`@${slackUser.handle} can start and approve nothing until it is linked again.`}
          labels={{ keep: "Keep it", confirm: "Unlink" }}
          onDelete={() => api.slack.removeSlackLink(person.id).then(refresh)}
          onClose={() => setUnlinking(false)}
        />
      )}
    </li>
  );
}

export function LinkedPeople(): ReactNode {
  const links = useQuery({
    queryKey: [...SLACK_KEY, "links"],
    queryFn: () => allItems((after) => api.slack.listSlackLinks({ after })),
  });
  return (
    <Section title="Linked people" lead="Nobody else can start or approve anything from Slack.">
      <Loaded query={links}>
        {(items) =>
          items.length === 0 ? (
            <Nothing>Nobody has linked a Slack user yet.</Nothing>
          ) : (
            <ul className="divide-y rounded-lg border">
              {items.map((link) => (
                <LinkRow key={link.person.id} {...link} />
              ))}
            </ul>
          )
        }
      </Loaded>
    </Section>
  );
}
