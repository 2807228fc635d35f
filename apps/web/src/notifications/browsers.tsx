import type { MyNotifications } from "@nightjar/protocol";
import { useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import { BellRing, Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import { api } from "../lib/api.ts";
import { Button } from "../ui/button.tsx";
import { Badge, Notice } from "../ui/notice.tsx";
import { Section } from "../ui/section.tsx";
import { Ago } from "../ui/time.tsx";
import { MINE_KEY, TestOutcome } from "./shared.tsx";
import { ownEndpointHash, subscribe, whyNoPush } from "./web-push.ts";

export function Browsers({ browsers, pushKey }: MyNotifications): ReactNode {
  const queryClient = useQueryClient();
  const own = useQuery({ queryKey: [...MINE_KEY, "endpoint"], queryFn: ownEndpointHash });
  const onSettled = (): Promise<void> => queryClient.invalidateQueries({ queryKey: MINE_KEY });
  const add = useMutation({
    mutationFn: async () => api.reports.addBrowser(await subscribe(pushKey)),
    onSettled,
  });
  const remove = useMutation({ mutationFn: (id: string) => api.reports.removeBrowser(id), onSettled });
  const test = useMutation({ mutationFn: (id: string) => api.reports.testBrowser(id) });
  const obstacle = whyNoPush();
  const isOn = browsers.some(({ endpointHash }) => endpointHash === own.data);
  const error = add.error ?? remove.error;
  return (
    <Section
      title="Your browsers"
      lead="They show notifications with the tab closed, and after you sign out."
    >
      {browsers.length > 0 && (
        <ul className="divide-y rounded-lg border">
          {browsers.map(({ id, name, endpointHash, createdAt }) => (
            <li key={id} className="flex items-center gap-2 py-2 pr-2 pl-3">
              <div className="wrap-anywhere min-w-0 flex-1">
                <p className="flex flex-wrap items-center gap-x-2 font-medium">
                  {name} {endpointHash === own.data && <Badge tone="accent">This one</Badge>}
                </p>
                <p className="text-muted text-xs">
                  Added <Ago time={createdAt} />
                </p>
              </div>
              <Button busy={test.isPending && test.variables === id} onClick={() => test.mutate(id)}>
                Test
              </Button>
              <Button
                variant="quiet"
                icon={Trash2}
                aria-label={`Remove ${name}`}
                onClick={() => remove.mutate(id)}
              />
            </li>
          ))}
        </ul>
      )}
      <TestOutcome test={test} />
      {error && <Notice tone="bad">{error.message}</Notice>}
      {obstacle && <Notice tone="neutral">{obstacle}</Notice>}
      {!obstacle && !isOn && !own.isPending && (
        <Button icon={BellRing} busy={add.isPending} onClick={() => add.mutate()}>
          Notify me in this browser
        </Button>
      )}
    </Section>
  );
}
