import { Copy } from "lucide-react";
import { type ReactNode, useRef } from "react";
import { toast } from "sonner";
import { Button } from "./button.tsx";

export function Copyable({ what, text }: { what: string; text: string }): ReactNode {
  const code = useRef<HTMLElement>(null);
  async function copy(): Promise<void> {
    try {
      await navigator.clipboard.writeText(text);
      toast(`Copied the ${what}`);
    } catch {
      // Browsers withhold the clipboard from pages served over plain HTTP.
      if (code.current) getSelection()?.selectAllChildren(code.current);
      toast(`The ${what} is selected. Copy it from there.`);
    }
  }
  return (
    <div className="flex items-start rounded-lg border bg-sunken p-0.5">
      <code ref={code} className="verbatim min-w-0 flex-1 py-1.5 pl-2.5 text-xs">
        {text}
      </code>
      <Button variant="quiet" icon={Copy} aria-label={`Copy the ${what}`} onClick={copy} />
    </div>
  );
}
