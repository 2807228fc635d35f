import { type ReactNode, useId } from "react";
import { useRepoAccess } from "../lib/queries.ts";
import { Input } from "../ui/fields.tsx";

export function BaseBranchField({ repoId }: { repoId?: string }): ReactNode {
  const listId = useId();
  const access = useRepoAccess(repoId).data;
  const known = access?.ok ? access : undefined;
  return (
    <div>
      <Input
        code
        name="baseBranch"
        label="Base branch"
        hint="The repo's default branch if blank."
        list={listId}
        placeholder={known?.defaultBranch ?? ""}
      />
      <datalist id={listId}>
        {known?.branches.map((branch) => (
          <option key={branch} value={branch} />
        ))}
      </datalist>
    </div>
  );
}
