import type { ReactNode } from "react";
import { splitGitText } from "../tasks/reasons.ts";
import { Disclosure } from "../ui/disclosure.tsx";

export function GitText({ text }: { text: string }): ReactNode {
  return <p className="verbatim mt-1">{text}</p>;
}

/** A reason's message, with git's own words folded away. */
export function ReasonText({ message }: { message: string }): ReactNode {
  const { advice, gitText } = splitGitText(message);
  return (
    <>
      {advice}
      {gitText && (
        <Disclosure
          summary="What git said"
          className="mt-1 text-[0.8125rem] text-muted"
          summaryClassName="w-fit gap-1! rounded hover:text-ink"
        >
          <GitText text={gitText} />
        </Disclosure>
      )}
    </>
  );
}
