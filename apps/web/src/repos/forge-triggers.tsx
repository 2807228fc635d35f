import { FORGE_WORDS, type ForgeType, type RepoForge } from "@nightjar/protocol";
import { useMutation } from "@tanstack/react-query";
import { KeyRound } from "lucide-react";
import { type ReactNode, useState } from "react";
import { toast } from "sonner";
import { api } from "../lib/api.ts";
import { Button } from "../ui/button.tsx";
import { Copyable } from "../ui/copyable.tsx";
import { Badge, Notice } from "../ui/notice.tsx";
import { showError } from "../ui/show-error.ts";
import { Ago } from "../ui/time.tsx";
import { FORGE_ADVICE } from "./forge-advice.ts";

const LOOPBACK = /^https?:\/\/(localhost|127\.[\d.]+|\[::1\])[:/]/;

interface WebhookProps {
  repoId: string;
  type: ForgeType;
  webhook: NonNullable<RepoForge["webhook"]>;
  /** Until a delivery has come, the secret is shown without asking. */
  isNew: boolean;
  onChanged(forge: RepoForge): void;
}

export function WebhookSteps({ repoId, type, webhook, isNew, onChanged }: WebhookProps): ReactNode {
  const [showsSecret, setShowsSecret] = useState(isNew);
  const replace = useMutation({
    mutationFn: () => api.replaceWebhookSecret(repoId),
    onSuccess(forge: RepoForge): void {
      onChanged(forge);
      toast(`The old secret no longer works. Give ${FORGE_WORDS[type]} the new one.`);
    },
    onError: showError,
  });
  const { webhookForm, events } = FORGE_ADVICE[type];
  return (
    <div className="space-y-3 border-t pt-4">
      <h3 className="font-medium">Add the webhook on {FORGE_WORDS[type]}</h3>
      <ol className="list-decimal space-y-3 pl-5 marker:text-muted">
        <li className="space-y-1.5">
          <p>In the repo there, open {webhookForm}, and give this URL.</p>
          <Copyable what="webhook's URL" text={webhook.url} />
          {LOOPBACK.test(webhook.url) && (
            <p className="text-warn text-xs">
              Only this machine can reach that address. For a forge elsewhere, set NIGHTJAR_PUBLIC_URL or
              choose polling.
            </p>
          )}
        </li>
        <li className="space-y-1.5">
          <p>Give this secret.</p>
          {showsSecret && <Copyable what="webhook's secret" text={webhook.secret} />}
          <Button
            icon={KeyRound}
            busy={replace.isPending}
            onClick={() => (showsSecret ? replace.mutate() : setShowsSecret(true))}
          >
            {showsSecret ? "Replace the secret" : "Show the secret"}
          </Button>
        </li>
        <li className="space-y-1.5">
          <p>Tick these events.</p>
          <p className="flex flex-wrap gap-1.5">
            {events.map((event) => (
              <Badge key={event}>{event}</Badge>
            ))}
          </p>
        </li>
      </ol>
    </div>
  );
}

export function TriggerActivity({ forge }: { forge: RepoForge }): ReactNode {
  const { triggers, heardAt, trouble, recent } = forge;
  if (triggers === "off" && !trouble) return null;
  const noun = triggers === "webhook" ? "delivery" : "poll";
  return (
    <div className="space-y-3 border-t pt-4">
      <div className="flex flex-wrap items-baseline justify-between gap-x-3">
        <h3 className="font-medium">Activity</h3>
        {triggers !== "off" && (
          <p className="text-muted text-xs">
            {heardAt ? (
              <>
                Last {noun} <Ago time={heardAt} />
              </>
            ) : (
              `No ${noun} yet`
            )}
          </p>
        )}
      </div>
      {trouble && (
        <Notice tone="warn">
          {trouble.message}{" "}
          <span className="text-muted">
            (<Ago time={trouble.at} />)
          </span>
        </Notice>
      )}
      {recent.length > 0 ? (
        <ul className="divide-y rounded-lg border">
          {recent.map(({ at, outcome }) => (
            <li key={at + outcome} className="flex items-baseline justify-between gap-3 px-3 py-2">
              <span className="wrap-anywhere min-w-0">{outcome}</span>
              <span className="text-muted text-xs">
                <Ago time={at} />
              </span>
            </li>
          ))}
        </ul>
      ) : (
        triggers !== "off" && (
          <p className="text-muted">
            To try it, label an issue <code>{forge.label}</code>, or write <code>@{forge.mention}</code> on
            one. Only people with write access are heard.
          </p>
        )
      )}
    </div>
  );
}
