import { streamSlot } from "@nightjar/sdk";
import { Brain } from "lucide-react";
import { type ReactNode, use, useDeferredValue } from "react";
import { Markdown } from "../../text/markdown.tsx";
import { Spinner } from "../../ui/button.tsx";
import { useLiveText } from "../feed-context.ts";
import { AgentContext } from "./agent-context.ts";
import { Note } from "./note.tsx";

export function Reasoning({ text, open }: { text: string; open?: boolean }): ReactNode {
  if (text.trim() === "") return null;
  return (
    <Note icon={Brain} open={open} more={<Markdown text={text} />}>
      Reasoning
    </Note>
  );
}

/** The reply that the model is writing, and what the task is busy with. */
export function LiveReply({ activity }: { activity: string | null }): ReactNode {
  const agentId = use(AgentContext);
  const reasoning = useLiveText(streamSlot({ channel: "reasoning", agentId }));
  const text = useLiveText(streamSlot({ channel: "text", agentId }));
  // Parsing may lag behind the stream, but must not outlast it: the stored reply has then taken its place.
  const laggingText = useDeferredValue(text);
  return (
    <div className="space-y-2 empty:hidden">
      <Reasoning text={reasoning} open={text === ""} />
      {text !== "" && <Markdown text={laggingText} />}
      {activity && (
        <p className="flex items-center gap-2 text-[0.8125rem] text-muted">
          <Spinner className="text-accent" />
          {text || reasoning ? "Writing" : activity}…
        </p>
      )}
    </div>
  );
}
