import type { Proposal } from "@nightjar/protocol";
import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import { RotateCw } from "lucide-react";
import type { ReactNode } from "react";
import { api } from "../lib/api.ts";
import { ReasonText } from "../task/reason-text.tsx";
import { Exact } from "../text/exact.tsx";
import { Button, Spinner } from "../ui/button.tsx";
import { Notice } from "../ui/notice.tsx";
import { Sentences } from "../ui/sentences.tsx";

/** Fetches from the remote, so it is read once for each time that it is shown. */
export function useProposal(repoId: string): UseQueryResult<Proposal> {
  return useQuery({
    queryKey: ["proposal", repoId],
    queryFn: () => api.proposeEnvironment(repoId),
    staleTime: Number.POSITIVE_INFINITY,
    gcTime: 0,
    retry: false,
    refetchOnWindowFocus: false,
    refetchOnReconnect: false,
  });
}

/** What the repo's files showed, or how far the reading has come. */
export function Findings({ query }: { query: UseQueryResult<Proposal> }): ReactNode {
  const { data, error, refetch } = query;
  if (error) {
    const retry = (
      <Button icon={RotateCw} onClick={() => refetch()}>
        Try again
      </Button>
    );
    return (
      <Notice tone="bad" title="The repo's files could not be read" actions={retry}>
        <ReasonText message={error.message} />
      </Notice>
    );
  }
  if (!data)
    return (
      <p role="status" className="flex items-center gap-2 py-6 text-muted">
        <Spinner className="text-accent" />
        Reading the default branch…
      </p>
    );
  return (
    <>
      {data.found.length === 0 ? (
        <Notice tone="neutral" title="No known build tool was found">
          Tasks can run with no setup or checks, or with commands of your own.
        </Notice>
      ) : (
        <Notice tone="accent" title="Found on the default branch">
          <ul aria-label="Found" className="flex flex-wrap gap-1.5 pt-1">
            {data.found.map(({ tool, path }) => (
              <li
                key={`${tool} ${path}`}
                className="rounded-md border bg-surface px-2 py-0.5 text-[0.8125rem]"
              >
                <span className="font-medium">{tool}</span>{" "}
                <code className="text-muted text-xs">
                  <Exact text={path} />
                </code>
              </li>
            ))}
          </ul>
        </Notice>
      )}
      {data.notes.length > 0 && (
        <Notice tone="warn" title="Worth knowing">
          <div className="text-[0.8125rem]">
            <Sentences label="Notes" sentences={data.notes} />
          </div>
        </Notice>
      )}
    </>
  );
}
