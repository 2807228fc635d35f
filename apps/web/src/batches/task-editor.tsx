import { BATCH_LIMITS } from "@nightjar/protocol";
import { clsx } from "clsx";
import { Plus, SlidersHorizontal, X } from "lucide-react";
import { type ChangeEvent, type ReactNode, useState } from "react";
import { RepoOptions } from "../repos/repo-options.tsx";
import { ModelOptions } from "../tasks/option-fields.tsx";
import { Button } from "../ui/button.tsx";
import { Input, Select, TextArea } from "../ui/fields.tsx";
import { useFieldError } from "../ui/form.tsx";
import { Badge } from "../ui/notice.tsx";
import { type DraftTask, toDrafts, without } from "./drafts.ts";
import type { Means } from "./teams.tsx";

const OPTION_CHARS = 50;

interface EditorProps {
  means: Means;
  drafts: DraftTask[];
  onChange(drafts: DraftTask[]): void;
}

interface Bound {
  name: string;
  value: string;
  onChange(event: ChangeEvent<HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement>): void;
}

function TaskRow({ means, drafts, onChange, draft }: EditorProps & { draft: DraftTask }): ReactNode {
  const index = drafts.indexOf(draft);
  const { repoId, issue, issueTitle, afterKey, baseBranch, model, maxUsd } = draft;
  const [isOpened, setOpened] = useState(Boolean(baseBranch || model || maxUsd));
  const nameOf = (field: string): string => `tasks.${index}.${field}`;
  const showsMore = useFieldError(["baseBranch", "model", "maxUsd"].map(nameOf)) !== undefined || isOpened;
  const issueError = useFieldError([nameOf("issue")]);
  const bind = (field: Exclude<keyof DraftTask, "issue" | "issueTitle">, name: string = field): Bound => ({
    name: nameOf(name),
    value: draft[field],
    onChange: ({ target }) => onChange(drafts.with(index, { ...draft, [field]: target.value })),
  });
  const parent = drafts.find(({ key }) => key === afterKey);
  const repos = issue === undefined ? means.repos : means.repos.filter(({ id }) => id === repoId);
  return (
    <li aria-label={`Task ${index + 1}`} className="flex gap-2 py-3 first:pt-0 sm:gap-3">
      <span className="w-5 shrink-0 pt-2 text-right text-muted tabular-nums">{index + 1}</span>
      <div className="min-w-0 flex-1 space-y-2">
        {issue !== undefined && (
          <p className="wrap-anywhere pt-1.5 font-medium">
            <Badge tone={issueError ? "bad" : "neutral"}>Issue {issue}</Badge> {issueTitle}
          </p>
        )}
        <TextArea
          {...bind("prompt")}
          label={`Prompt of task ${index + 1}`}
          placeholder={issue === undefined ? "What should the agent do?" : "Anything to add to the issue?"}
          required={issue === undefined}
          rows={1}
          hideLabel
          grows
        />
        <div className="grid grid-cols-2 gap-2 [&_label]:font-normal [&_label]:text-muted [&_label]:text-xs sm:grid-cols-6 sm:*:col-span-3">
          <Select {...bind("repoId")} label="Repo">
            {!repos.some(({ id }) => id === repoId) && <option value={repoId}>A repo that is gone</option>}
            <RepoOptions repos={repos} />
          </Select>
          <AfterField
            {...bind("afterKey", "after")}
            drafts={drafts}
            own={draft}
            hint={parent?.repoId === repoId ? "Starts from that task's branch." : undefined}
          />
        </div>
        <div
          className={clsx(
            "grid gap-2 sm:grid-cols-3 [&_label]:font-normal [&_label]:text-muted [&_label]:text-xs",
            !showsMore && "hidden",
          )}
        >
          <Input {...bind("baseBranch")} label="Base branch" placeholder="The default" code />
          <Select {...bind("model")} label="Model">
            <option value="">As the others</option>
            <ModelOptions models={means.models} current={model || undefined} />
          </Select>
          <Input
            {...bind("maxUsd")}
            label="Spend limit, in US dollars"
            type="number"
            min={0}
            step="any"
            placeholder="As the others"
          />
        </div>
      </div>
      <div className="flex flex-col gap-1 pt-0.5">
        <Button
          variant="quiet"
          icon={X}
          aria-label={`Remove task ${index + 1}`}
          onClick={() => onChange(without(drafts, draft))}
        />
        <Button
          variant="quiet"
          icon={SlidersHorizontal}
          aria-label={`More options for task ${index + 1}`}
          aria-expanded={showsMore}
          onClick={() => setOpened(!showsMore)}
        />
      </div>
    </li>
  );
}

/** Its options are made when it is reached: each of 200 tasks would otherwise list the other 199. */
function AfterField({
  drafts,
  own,
  ...field
}: Bound & { drafts: DraftTask[]; own: DraftTask; hint?: string }): ReactNode {
  const [isReached, setReached] = useState(drafts.length <= 20);
  const reach = (): void => setReached(true);
  return (
    <Select {...field} label="Comes after" onFocus={reach} onPointerDown={reach}>
      <option value="">None</option>
      {drafts.map(
        ({ key, prompt, issueTitle }, index) =>
          key !== own.key &&
          (isReached || key === own.afterKey) && (
            <option key={key} value={key}>
              {index + 1}. {(issueTitle ?? prompt).slice(0, OPTION_CHARS)}
            </option>
          ),
      )}
    </Select>
  );
}

export function TaskEditor(props: EditorProps): ReactNode {
  const { means, drafts, onChange } = props;
  const repoId = drafts.at(-1)?.repoId ?? means.repos[0]?.id ?? "";
  return (
    <div>
      <ol aria-label="Tasks to make" className="divide-y">
        {drafts.map((draft) => (
          <TaskRow key={draft.key} {...props} draft={draft} />
        ))}
      </ol>
      {drafts.length < BATCH_LIMITS.tasks && (
        <Button icon={Plus} onClick={() => onChange([...drafts, ...toDrafts([{ repoId }])])}>
          Add a task
        </Button>
      )}
    </div>
  );
}
