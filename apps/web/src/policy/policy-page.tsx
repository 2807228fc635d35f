"use client";

import type { ReactNode } from "react";
import { useModels, usePolicy } from "../lib/queries.ts";
import { Page } from "../ui/page.tsx";
import { Loaded } from "../ui/states.tsx";
import { PolicyForm } from "./policy-form.tsx";
import { Registries } from "./registries.tsx";
import { Tester } from "./tester.tsx";

export function PolicyPage(): ReactNode {
  const modelQuery = useModels();
  return (
    <Page
      narrow
      title="Policy"
      lead="What agents may do in every repo. A repo, a task and a repo's own files add rules of their own, and a deny anywhere wins."
    >
      <Loaded query={usePolicy()}>
        {(policy) => (
          <Loaded query={modelQuery}>
            {(models) => (
              <>
                <Tester />
                <PolicyForm policy={policy} models={models} />
                <Registries />
              </>
            )}
          </Loaded>
        )}
      </Loaded>
    </Page>
  );
}
