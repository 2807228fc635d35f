import {
  type AdminHook,
  type CreateHookRequest,
  canBlock,
  EXTENSION_LIMITS,
  HookPoint,
} from "@nightjar/protocol";
import { useMutation, useQueryClient } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { api } from "../lib/api.ts";
import type { FormValues } from "../lib/form-values.ts";
import { useRepos } from "../lib/queries.ts";
import { RepoOptions } from "../repos/repo-options.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Choice, Input, Radios, Select, TextArea } from "../ui/fields.tsx";
import { FieldRow, Form } from "../ui/form.tsx";
import { EVENTS, KINDS, TARGETS } from "./hook-words.ts";

/** Undefined keeps those that are saved. */
function readHeaders(values: FormValues): Record<string, string> | undefined {
  if (values.checked("keepsHeaders")) return undefined;
  const pairs = values.lines("headers").map((line, at) => {
    const [, name, value] = /^([^:]+):(.*)$/.exec(line) ?? [];
    if (name === undefined) throw new Error(`Header ${at + 1} must be a name, a colon and a value.`);
    return [name.trim(), value];
  });
  return Object.fromEntries(pairs);
}

function readHook(values: FormValues): CreateHookRequest {
  return {
    name: values.raw("name"),
    event: HookPoint.parse(values.raw("event")),
    matcher: values.raw("matcher"),
    kind: values.raw("kind") as AdminHook["kind"],
    target: values.raw("target"),
    headers: readHeaders(values),
    timeoutSeconds: values.number("timeoutSeconds") ?? null,
    failureBlocks: values.checked("failureBlocks"),
    enabled: values.checked("enabled"),
    repoId: values.text("repoId") ?? null,
  };
}

function HeaderFields({ saved = [] }: { saved?: string[] }): ReactNode {
  const [keeps, setKeeps] = useState(saved.length > 0);
  return (
    <>
      {saved.length > 0 && (
        <Choice
          name="keepsHeaders"
          label="Keep the saved headers"
          hint={saved.join(", ")}
          checked={keeps}
          onChange={({ target }) => setKeeps(target.checked)}
        />
      )}
      {!keeps && (
        <TextArea
          code
          name="headers"
          label="Headers"
          placeholder="Authorization: Bearer …"
          hint="One on each line. They are stored encrypted, and never shown again."
        />
      )}
    </>
  );
}

export function HookDialog({ hook, onClose }: { hook?: AdminHook; onClose(): void }): ReactNode {
  const [event, setEvent] = useState(hook?.event ?? "PreToolUse");
  const [kind, setKind] = useState(hook?.kind ?? "http");
  // Controlled, so that a hook for one repo stays so while the list is still loading.
  const [repoId, setRepoId] = useState(hook?.repoId ?? "");
  const repos = useRepos().data ?? (repoId ? [{ id: repoId, name: "…", url: "" }] : []);
  const queryClient = useQueryClient();
  const save = useMutation({
    async mutationFn(values: FormValues): Promise<void> {
      const request = readHook(values);
      await (hook ? api.extensions.updateHook(hook.id, request) : api.extensions.createHook(request));
      await queryClient.invalidateQueries({ queryKey: ["hooks"] });
    },
    onSuccess: onClose,
  });
  const { when, matches } = EVENTS[event];
  const target = {
    name: "target",
    required: true,
    defaultValue: kind === hook?.kind ? hook.target : "",
    ...TARGETS[kind],
  };
  return (
    <Dialog
      title={hook ? `Edit ${hook.name}` : "Add a hook"}
      lead="Running tasks follow within seconds."
      onClose={onClose}
    >
      <Form request={save} onSubmit={save.mutate} confirm="Save hook">
        <FieldRow>
          <Input
            required
            name="name"
            label="Name"
            hint="Tasks show its name and what it answers."
            defaultValue={hook?.name}
          />
          <Select
            name="repoId"
            label="Repo"
            value={repoId}
            onChange={({ target }) => setRepoId(target.value)}
          >
            <option value="">Every repo</option>
            <RepoOptions repos={repos} />
          </Select>
        </FieldRow>
        <FieldRow>
          <Select
            name="event"
            label="Event"
            hint={when}
            value={event}
            onChange={({ target }) => setEvent(HookPoint.parse(target.value))}
          >
            {HookPoint.options.map((option) => (
              <option key={option}>{option}</option>
            ))}
          </Select>
          {matches && (
            <Input
              code
              name="matcher"
              label="Matcher"
              placeholder="All"
              hint={matches}
              defaultValue={hook?.matcher}
            />
          )}
        </FieldRow>
        <Radios legend="Kind" name="kind" options={KINDS} value={kind} onChange={setKind} />
        {kind === "http" ? (
          <Input code {...target} />
        ) : (
          <TextArea key={kind} code={kind === "command"} {...target} />
        )}
        {kind === "http" && <HeaderFields saved={hook?.headerNames} />}
        <FieldRow>
          <Input
            type="number"
            name="timeoutSeconds"
            label="Timeout, in seconds"
            placeholder="The usual for its kind and event"
            min={1}
            max={EXTENSION_LIMITS.hookSeconds}
            defaultValue={hook?.timeoutSeconds ?? undefined}
          />
        </FieldRow>
        {canBlock(event) && (
          <Choice
            name="failureBlocks"
            label="A failure blocks"
            hint="An error, a timeout or an answer that cannot be read counts as a block. Without this, the task goes on."
            defaultChecked={hook?.failureBlocks}
          />
        )}
        <Choice name="enabled" label="Switched on" defaultChecked={hook?.enabled ?? true} />
      </Form>
    </Dialog>
  );
}
