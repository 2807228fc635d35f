"use client";

import { useRouter } from "next/navigation";
import type { ReactNode } from "react";
import { Page } from "../ui/page.tsx";
import { RepoForm } from "./repo-form.tsx";

export function NewRepo(): ReactNode {
  const router = useRouter();
  return (
    <Page narrow title="Register a repo" lead="Each task pushes to a branch of its own, and to no other.">
      <div className="card p-4 sm:p-6">
        <RepoForm onSaved={({ id }) => router.push(`/repos/${id}`)} />
      </div>
    </Page>
  );
}
