import type { MySlack, SlackUser } from "@nightjar/protocol";
import { useMutation, useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { toast } from "sonner";
import { api, wasRefused } from "../lib/api.ts";
import { useMe } from "../lib/queries.ts";
import { Exact } from "../text/exact.tsx";
import { Button } from "../ui/button.tsx";
import { DeleteDialog } from "../ui/dialog.tsx";
import { Form } from "../ui/form.tsx";
import { Notice } from "../ui/notice.tsx";
import { Section } from "../ui/section.tsx";
import { Loaded, Nothing } from "../ui/states.tsx";
import { OFFER_ITEM, useRefreshSlack } from "./shared.ts";

interface OwnLinkProps {
  app: NonNullable<MySlack["app"]>;
  linkedTo: SlackUser | null;
}

/** Anyone can take any name in Slack, so the id is shown too. */
function UserCard({ user, workspace }: { user: SlackUser; workspace: string }): ReactNode {
  return (
    <div className="wrap-anywhere rounded-lg border bg-sunken px-3 py-2">
      <p className="font-medium">
        <Exact text={user.name} />
      </p>
      <p className="text-muted text-xs">
        @{user.handle} in {workspace} · Member ID {user.id}
      </p>
    </div>
  );
}

function Offer({
  token,
  app,
  linkedTo,
  onDone,
}: OwnLinkProps & { token: string; onDone(): void }): ReactNode {
  const me = useMe().data;
  const refresh = useRefreshSlack();
  const offer = useQuery({
    queryKey: ["slack offer", token],
    queryFn: () => api.slack.readSlackOffer({ token }),
    staleTime: Number.POSITIVE_INFINITY,
  });
  const link = useMutation({
    async mutationFn(): Promise<void> {
      await api.slack.linkSlack({ token });
      await refresh();
      onDone();
      toast("Linked. Go back to Slack, and try again.");
    },
  });
  if (wasRefused(offer.error))
    return (
      <Notice
        tone="warn"
        title="That link has expired or was used"
        actions={<Button onClick={onDone}>Dismiss</Button>}
      >
        Mention @{app.botName} in Slack for a new one.
      </Notice>
    );
  return (
    <Loaded query={offer}>
      {(user) => (
        <Form
          request={link}
          onSubmit={() => link.mutate()}
          actions={<Button onClick={onDone}>This is not me</Button>}
          confirm="Link my account"
        >
          <UserCard user={user} workspace={app.workspace} />
          <Notice tone="warn" title="Is this you?">
            This Slack user will act as {me?.name} ({me?.email}), with your rights
            {linkedTo && `, in place of @${linkedTo.handle}`}. Go on only if @{app.botName} itself has just
            shown you the link. If someone sent it to you, do not.
          </Notice>
        </Form>
      )}
    </Loaded>
  );
}

export function OwnLink({ app, linkedTo }: OwnLinkProps): ReactNode {
  const [token, setToken] = useState(() => sessionStorage.getItem(OFFER_ITEM));
  const [isUnlinking, setUnlinking] = useState(false);
  const refresh = useRefreshSlack();
  function forgetOffer(): void {
    sessionStorage.removeItem(OFFER_ITEM);
    setToken(null);
  }
  return (
    <Section
      title="Your Slack user"
      lead="What it does in Slack is done as you, with the role and teams that you have then."
      action={linkedTo && !token && <Button onClick={() => setUnlinking(true)}>Unlink</Button>}
    >
      {token && <Offer token={token} app={app} linkedTo={linkedTo} onDone={forgetOffer} />}
      {!token && linkedTo && <UserCard user={linkedTo} workspace={app.workspace} />}
      {!token && !linkedTo && (
        <Nothing>
          Not linked yet. Write <code className="text-ink">@{app.botName} link</code> in {app.workspace}, and
          open the link that only you are shown.
        </Nothing>
      )}
      {isUnlinking && (
        <DeleteDialog
          title="Unlink your Slack user?"
          lead="It can then start and approve nothing. Threads of tasks that it started go on."
          labels={{ keep: "Keep it", confirm: "Unlink" }}
          onDelete={() => api.slack.unlinkSlack().then(refresh)}
          onClose={() => setUnlinking(false)}
        />
      )}
    </Section>
  );
}
