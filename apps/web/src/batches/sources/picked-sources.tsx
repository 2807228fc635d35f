import type { OpenIssue } from "@nightjar/protocol";
import { type ReactNode, useState } from "react";
import { api } from "../../lib/api.ts";
import { useDraft } from "../../lib/draft.ts";
import { usePages } from "../../lib/pages.ts";
import { RepoOptions } from "../../repos/repo-options.tsx";
import { Select, TextArea } from "../../ui/fields.tsx";
import { Form } from "../../ui/form.tsx";
import { ShowMore } from "../../ui/show-more.tsx";
import { Loaded } from "../../ui/states.tsx";
import { Picker } from "./picker.tsx";
import type { SourceProps } from "./source.ts";
import { AddButton } from "./text-sources.tsx";

const NO_REQUEST = { error: null, isPending: false };

function issueOption({ number, title, author, labels, taskId }: OpenIssue): {
  value: string;
  label: string;
  hint: string;
} {
  const facts = [`#${number} by ${author}`, ...labels, taskId && "Has a task already"];
  return { value: String(number), label: title, hint: facts.filter(Boolean).join(" · ") };
}

export function IssueSource({ means: { repos }, onAdd }: SourceProps): ReactNode {
  const [repoId, setRepoId] = useState(repos[0]?.id ?? "");
  const [picked, setPicked] = useState<string[]>([]);
  const query = usePages(["issues", repoId], (after) =>
    api.batches.listIssues(repoId, { after: after ? Number(after) : undefined }),
  );
  // An issue that is opened meanwhile pushes one from a page onto the next.
  const issues = [...new Map(query.data?.map((issue) => [String(issue.number), issue])).values()];
  function add(): void {
    const chosen = issues.filter(({ number }) => picked.includes(String(number)));
    onAdd(chosen.map(({ number, title }) => ({ repoId, issue: number, issueTitle: title })));
    setPicked([]);
  }
  return (
    <Form request={NO_REQUEST} onSubmit={add} actions={<AddButton disabled={picked.length === 0} />}>
      <Select
        name="repoId"
        label="Repo"
        hint="Each task is linked to its issue, which gets a comment. The issue's text is quoted to the agent as a stranger's."
        value={repoId}
        onChange={({ target }) => {
          setRepoId(target.value);
          setPicked([]);
        }}
      >
        <RepoOptions repos={repos} />
      </Select>
      <Loaded query={query}>
        {() => (
          <Picker noun="open issues" options={issues.map(issueOption)} picked={picked} onChange={setPicked}>
            <ShowMore query={query} />
          </Picker>
        )}
      </Loaded>
    </Form>
  );
}

export function ManyReposSource({ means: { repos }, onAdd }: SourceProps): ReactNode {
  const draft = useDraft("new-batch.prompt");
  const [picked, setPicked] = useState<string[]>([]);
  function add(): void {
    onAdd(picked.map((repoId) => ({ repoId, prompt: draft.text })));
    draft.setText("");
    setPicked([]);
  }
  return (
    <Form request={NO_REQUEST} onSubmit={add} actions={<AddButton disabled={picked.length === 0} />}>
      <TextArea
        name="prompt"
        label="What should the agent do in each repo?"
        rows={4}
        required
        value={draft.text}
        onChange={({ target }) => draft.setText(target.value)}
      />
      <Picker
        noun="repos"
        options={repos.map(({ id, name, url }) => ({ value: id, label: name, hint: url }))}
        picked={picked}
        onChange={setPicked}
      />
    </Form>
  );
}
