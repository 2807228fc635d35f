import type { NotificationKind, SendOutcome } from "@nightjar/protocol";
import type { ReactNode } from "react";
import { Notice } from "../ui/notice.tsx";

export const MINE_KEY = ["notifications"];

export const KIND_WORDS: Record<NotificationKind, { label: string; hint: string }> = {
  approval: { label: "Approvals", hint: "Once, however many tasks ask the same." },
  ending: { label: "Endings", hint: "A task finishes, fails or stops. A batch sends its report instead." },
  report: { label: "Reports", hint: "Each morning, and when a batch comes to rest." },
  budget: { label: "Budget warnings", hint: "A budget is nearly or wholly spent." },
  rehearsal: { label: "Rehearsal problems", hint: "A repo's setup, checks or push would fail." },
};

export function TestOutcome({ test }: { test: { data?: SendOutcome; error: Error | null } }): ReactNode {
  const message = test.error?.message ?? test.data?.message;
  if (!message) return null;
  return (
    <Notice
      tone={test.data?.ok ? "good" : "bad"}
      title={test.data?.ok ? "The test was sent" : "The test failed"}
    >
      {message}
    </Notice>
  );
}
