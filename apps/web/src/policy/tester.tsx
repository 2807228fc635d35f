import type { Mode, PolicyTest, PolicyTestRequest, Repo } from "@nightjar/protocol";
import { skipToken, useQuery } from "@tanstack/react-query";
import { type KeyboardEvent, type ReactNode, useState } from "react";
import { api } from "../lib/api.ts";
import type { FormValues } from "../lib/form-values.ts";
import { shortCommit } from "../lib/format.ts";
import { useRepos } from "../lib/queries.ts";
import { RepoOptions } from "../repos/repo-options.tsx";
import { ModeOptions, useModes } from "../tasks/option-fields.tsx";
import { Exact } from "../text/exact.tsx";
import { Button } from "../ui/button.tsx";
import { Select, TextArea } from "../ui/fields.tsx";
import { Form } from "../ui/form.tsx";
import { Notice, type Tone } from "../ui/notice.tsx";
import { Section } from "../ui/section.tsx";
import { Why } from "./why.tsx";

type Kind = NonNullable<PolicyTestRequest["kind"]>;

const KINDS: Record<Kind, { action: string; label: string; example: string }> = {
  command: { action: "Run a command", label: "Command", example: "git push --force origin main" },
  read: { action: "Read a file", label: "Path", example: "config/.env" },
  edit: { action: "Edit a file", label: "Path", example: "src/index.ts" },
  host: { action: "Reach a host", label: "Host", example: "example.com:443" },
};
const DECISIONS: Record<PolicyTest["decision"], { title: string; tone: Tone }> = {
  allow: { title: "Allowed", tone: "good" },
  ask: { title: "A person is asked", tone: "warn" },
  classify: { title: "The classifier decides", tone: "accent" },
  deny: { title: "Refused", tone: "bad" },
};

function filesInWords(repo: Repo | undefined, { filesCommit }: PolicyTest): string {
  if (!repo) return "Only the server's rules were counted.";
  if (!filesCommit) return "The repo's own files were not counted, since no task has read them yet.";
  const counted = `The repo's own files were counted, as its latest task read them at ${shortCommit(filesCommit)}.`;
  return repo.trusted
    ? counted
    : `${counted} They allow nothing until an admin trusts them on the repo's page.`;
}

function Outcome({ request, result }: { request: PolicyTestRequest; result: PolicyTest }): ReactNode {
  const { decision, reason, rule, rules } = result;
  const repo = useRepos().data?.find(({ id }) => id === request.repoId);
  const isAsked = decision === "ask" || decision === "classify";
  return (
    <Notice {...DECISIONS[decision]}>
      <div className="space-y-2 text-muted text-xs">
        <Why reason={reason} rule={rule} input={request.subject} />
        {isAsked && (rules.length > 0 || request.kind !== "host") && (
          <p>
            {rules.length === 0 ? "“Always allow” would not be offered." : "“Always allow” would save "}
            <code className="text-ink">
              <Exact text={rules.join(", ")} />
            </code>
          </p>
        )}
        <p>{filesInWords(repo, result)}</p>
      </div>
    </Notice>
  );
}

function submitOnEnter(event: KeyboardEvent<HTMLTextAreaElement>): void {
  if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
  event.preventDefault();
  event.currentTarget.form?.requestSubmit();
}

export function Tester(): ReactNode {
  const [kind, setKind] = useState<Kind>("command");
  const [request, setRequest] = useState<PolicyTestRequest>();
  // Saving the policy asks again, since the key is under the policy's.
  const { data, error, isLoading } = useQuery({
    queryKey: ["policy", "test", request],
    queryFn: request ? () => api.testPolicy(request) : skipToken,
    gcTime: 0,
  });
  function test(values: FormValues): void {
    const subject = values.raw("subject").trim();
    setRequest({ kind, subject, repoId: values.text("repoId"), mode: values.raw("mode") as Mode });
  }
  return (
    <Section title="Test the policy" lead="See what the saved rules would decide. Nothing is run.">
      {/* An answer must not stand beside another question. */}
      <div onChange={() => setRequest(undefined)}>
        <Form
          request={{ error, isPending: isLoading }}
          onSubmit={test}
          actions={
            <Button type="submit" busy={isLoading}>
              Test
            </Button>
          }
        >
          <div className="grid gap-4 sm:grid-cols-3">
            <Select
              name="kind"
              label="Action"
              value={kind}
              onChange={({ target }) => setKind(target.value as Kind)}
            >
              {Object.entries(KINDS).map(([value, { action }]) => (
                <option key={value} value={value}>
                  {action}
                </option>
              ))}
            </Select>
            <Select name="repoId" label="Repo">
              <option value="">No repo</option>
              <RepoOptions repos={useRepos().data ?? []} />
            </Select>
            <Select name="mode" label="Mode">
              <ModeOptions modes={useModes()} />
            </Select>
          </div>
          <TextArea
            code
            required
            name="subject"
            label={KINDS[kind].label}
            placeholder={KINDS[kind].example}
            onKeyDown={submitOnEnter}
          />
        </Form>
      </div>
      {request && data && <Outcome request={request} result={data} />}
    </Section>
  );
}
