import type { Attempt } from "@nightjar/protocol";
import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { api } from "../lib/api.ts";
import { modelId } from "../lib/format.ts";
import { Diff } from "../text/diff.tsx";
import { Select } from "../ui/fields.tsx";
import { Loaded, Nothing } from "../ui/states.tsx";

interface DiffPaneProps {
  attempts: Attempt[];
  label: string;
  /** Shown until someone picks another. */
  suggested: Attempt;
}

function DiffPane({ attempts, label, suggested }: DiffPaneProps): ReactNode {
  const [pickedId, setPickedId] = useState<string>();
  const { task, number } = attempts.find((each) => each.task.id === pickedId) ?? suggested;
  const diff = useQuery({
    queryKey: ["attemptDiff", task.id, task.lastSeq],
    queryFn: () => api.getDiff(task.id),
    placeholderData: (before, query) => (query?.queryKey[1] === task.id ? before : undefined),
    gcTime: 0,
  });
  return (
    <section aria-label={`Changes of attempt ${number}`} className="min-w-0 space-y-3">
      <Select name={label} label={label} value={task.id} onChange={({ target }) => setPickedId(target.value)}>
        {attempts
          .toSorted((one, other) => one.number - other.number)
          .map((each) => (
            <option key={each.task.id} value={each.task.id}>
              Attempt {each.number}, by {modelId(each.task.model)}
            </option>
          ))}
      </Select>
      <Loaded query={diff}>
        {(text) => (text === "" ? <Nothing>No files have changed.</Nothing> : <Diff diff={text} />)}
      </Loaded>
    </section>
  );
}

/** Two at a time, since a diff cannot be read in a fifth of the page. */
export function Diffs({ attempts }: { attempts: Attempt[] }): ReactNode {
  const [first, second] = attempts;
  return (
    <div className="card grid gap-5 p-4 lg:auto-cols-fr lg:grid-flow-col">
      {first && <DiffPane attempts={attempts} label="The changes of" suggested={first} />}
      {second && <DiffPane attempts={attempts} label="Compared with those of" suggested={second} />}
    </div>
  );
}
