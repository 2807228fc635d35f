import {
  type CreateTokenRequest,
  DEFAULT_TOKEN_DAYS,
  type NewToken,
  type Page,
  Scope,
  type Token,
} from "@nightjar/protocol";
import { allItems, type CreateOptions } from "@nightjar/sdk";
import { useQuery } from "@tanstack/react-query";
import { Plus, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api } from "../lib/api.ts";
import { useIdempotency } from "../lib/hooks.ts";
import { useCanWrite, useIsAdmin } from "../lib/queries.ts";
import { Button } from "../ui/button.tsx";
import { DeleteDialog } from "../ui/dialog.tsx";
import { Choice, Input, Select } from "../ui/fields.tsx";
import { FieldRow } from "../ui/form.tsx";
import { Badge } from "../ui/notice.tsx";
import { Section } from "../ui/section.tsx";
import { Loaded, Nothing } from "../ui/states.tsx";
import { Ago } from "../ui/time.tsx";
import { Expiry, hasExpired } from "./expiry.tsx";
import { FormDialog } from "./form-dialog.tsx";
import { useRefresh, useTeamsInWords } from "./queries.ts";
import { Row, Rows } from "./row.tsx";
import { ShownOnce } from "./shown-once.tsx";
import { readTeamIds, TeamChoice } from "./team-choice.tsx";

interface Kind {
  title: string;
  lead: string;
  example: string;
  list(after?: string): Promise<Page<Token>>;
  create(request: CreateTokenRequest, options: CreateOptions): Promise<NewToken>;
  revoke(id: string): Promise<void>;
}

const KINDS = {
  personal: {
    title: "Personal tokens",
    lead: "A personal token acts as you, and can never do more than you can.",
    example: "Laptop",
    list: (after) => api.people.listTokens({ after }),
    create: (request, options) => api.people.createToken(request, options),
    revoke: (id) => api.people.revokeToken(id),
  },
  service: {
    title: "Service tokens",
    lead: "A service token acts under its own name, and keeps working when people leave.",
    example: "Release pipeline",
    list: (after) => api.people.listServiceTokens({ after }),
    create: (request, options) => api.people.createServiceToken(request, options),
    revoke: (id) => api.people.revokeServiceToken(id),
  },
} satisfies Record<string, Kind>;

const SCOPES: Record<Scope, { label: string; hint: string }> = {
  read: { label: "Read", hint: "See tasks, repos and reports" },
  tasks: {
    label: "Tasks",
    hint: "Start and steer tasks, batches and schedules. A personal token also edits instructions, memory and nights",
  },
  approvals: { label: "Approvals", hint: "Allow and deny requests" },
  admin: { label: "Admin", hint: "All of these in every team, and settings" },
};
const LIFETIMES_DAYS = [7, 30, DEFAULT_TOKEN_DAYS, 365];

function NewTokenDialog({ kind, onClose }: { kind: Kind; onClose(): void }): ReactNode {
  const [scopes, setScopes] = useState<Scope[]>(["read"]);
  const once = useIdempotency();
  const canWrite = useCanWrite();
  const offered = { read: true, tasks: canWrite, approvals: canWrite, admin: useIsAdmin() };
  const isFull = scopes.includes("admin");
  return (
    <FormDialog
      title="New token"
      lead={kind.lead}
      confirm="Make token"
      save={(values) => {
        const expiresInDays = values.number("expiresInDays") ?? null;
        const request = { name: values.raw("name"), scopes, teamIds: readTeamIds(values), expiresInDays };
        return kind.create(request, once(request));
      }}
      show={({ secret }) => (
        <ShownOnce what="token" text={secret} onClose={onClose}>
          To try it, put it in place of <code>$TOKEN</code>:
          <code className="mt-1 block text-xs">{`curl ${location.origin}/api/v1/tasks -H "Authorization: Bearer $TOKEN"`}</code>
        </ShownOnce>
      )}
      onClose={onClose}
    >
      <FieldRow>
        <Input name="name" label="Name" placeholder={kind.example} autoComplete="off" required />
        <Select name="expiresInDays" label="Expires" defaultValue={DEFAULT_TOKEN_DAYS}>
          {LIFETIMES_DAYS.map((days) => (
            <option key={days} value={days}>
              In {days} days
            </option>
          ))}
          <option value="">Never</option>
        </Select>
      </FieldRow>
      <fieldset className="min-w-0">
        <legend className="mb-1.5 font-medium text-[0.8125rem]">Scopes</legend>
        <div className="grid gap-2 sm:grid-cols-2">
          {Scope.options
            .filter((scope) => offered[scope])
            .map((scope) => (
              <Choice
                key={scope}
                boxed
                {...SCOPES[scope]}
                checked={isFull || scopes.includes(scope)}
                disabled={isFull && scope !== "admin"}
                onChange={({ target }) =>
                  setScopes(target.checked ? [...scopes, scope] : scopes.filter((each) => each !== scope))
                }
              />
            ))}
        </div>
      </fieldset>
      {!isFull && <TeamChoice />}
    </FormDialog>
  );
}

function TokenRow({ token, kind }: { token: Token; kind: Kind }): ReactNode {
  const { id, name, hint, scopes, teamIds, createdBy, expiresAt, lastUsedAt } = token;
  const [revoking, setRevoking] = useState(false);
  const teams = useTeamsInWords()(teamIds);
  const refresh = useRefresh();
  return (
    <>
      <Row
        name={name}
        badges={
          <>
            {scopes.includes("admin") ? (
              <Badge tone="accent">Admin</Badge>
            ) : (
              scopes.map((scope) => <Badge key={scope}>{SCOPES[scope].label}</Badge>)
            )}
            {hasExpired(expiresAt) && <Badge tone="warn">Expired</Badge>}
          </>
        }
        facts={[
          <code key="hint">…{hint}</code>,
          teamIds === null && kind === KINDS.personal ? "All your teams" : teams,
          kind === KINDS.service && `Made by ${createdBy.name}`,
          lastUsedAt ? (
            <>
              Used <Ago time={lastUsedAt} />
            </>
          ) : (
            "Never used"
          ),
          <Expiry key="expiry" time={expiresAt} />,
        ]}
        actions={[{ label: "Revoke", icon: Trash2, run: () => setRevoking(true) }]}
      />
      {revoking && (
        <DeleteDialog
          title={`Revoke ${name}?`}
          lead="Whatever uses it is refused at once. Tasks that it started go on."
          labels={{ keep: "Keep it", confirm: "Revoke" }}
          onDelete={() => kind.revoke(id).then(refresh)}
          onClose={() => setRevoking(false)}
        />
      )}
    </>
  );
}

export function TokensSection({ of }: { of: keyof typeof KINDS }): ReactNode {
  const kind: Kind = KINDS[of];
  const [adding, setAdding] = useState(false);
  const query = useQuery({ queryKey: ["people", "tokens", of], queryFn: () => allItems(kind.list) });
  const add = (
    <Button icon={Plus} onClick={() => setAdding(true)}>
      New token
    </Button>
  );
  return (
    <Section title={kind.title} lead={kind.lead} action={add}>
      <Loaded query={query}>
        {(tokens) =>
          tokens.length === 0 ? (
            <Nothing>No token yet.</Nothing>
          ) : (
            <Rows>
              {tokens.map((token) => (
                <TokenRow key={token.id} token={token} kind={kind} />
              ))}
            </Rows>
          )
        }
      </Loaded>
      {adding && <NewTokenDialog kind={kind} onClose={() => setAdding(false)} />}
    </Section>
  );
}
