import { Check } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { Button } from "../ui/button.tsx";
import { Notice } from "../ui/notice.tsx";
import type { Emulator } from "./emulator.ts";

/** What a phone's keyboard lacks. */
const KEYS = { Esc: "\x1b", Tab: "\t", "Ctrl-C": "\x03", Up: "\x1b[A", Down: "\x1b[B" };
const SCREEN_READER_KEY = "nightjar.terminal.screenReader";
const RECONNECTING = "Reconnecting. What you type is sent once the connection is back.";

export function TerminalScreen({ taskId, terminalId }: { taskId: string; terminalId: string }): ReactNode {
  const element = useRef<HTMLDivElement>(null);
  const [emulator, setEmulator] = useState<Emulator>();
  const [trouble, setTrouble] = useState<string>();
  const [isRead, setIsRead] = useState(() => localStorage.getItem(SCREEN_READER_KEY) === "true");
  useEffect(() => emulator?.suitScreenReader(isRead), [emulator, isRead]);
  function switchReading(): void {
    setIsRead(!isRead);
    localStorage.setItem(SCREEN_READER_KEY, String(!isRead));
  }
  useEffect(() => {
    const showing = import("./emulator.ts").then(({ showTerminal }) => {
      if (!element.current) return undefined;
      return showTerminal(
        element.current,
        { taskId, terminalId },
        { onState: (state, reason) => setTrouble(state === "reconnecting" ? RECONNECTING : reason) },
      );
    });
    showing.then(setEmulator, () => setTrouble("The terminal could not be loaded. Reload the page."));
    return () =>
      void showing.then(
        (shown) => shown?.close(),
        () => {},
      );
  }, [taskId, terminalId]);
  return (
    <>
      <div className="relative min-h-0 flex-1 bg-[#121119]">
        <div className="absolute top-2 right-2 z-20 not-focus-within:sr-only">
          <Button aria-pressed={isRead} icon={isRead ? Check : undefined} onClick={switchReading}>
            Screen reader mode
          </Button>
        </div>
        <div ref={element} className="absolute inset-2 overflow-hidden font-mono" />
        {trouble && (
          <div className="absolute inset-x-3 top-3 z-10">
            <Notice tone="warn">{trouble}</Notice>
          </div>
        )}
      </div>
      <div className="hidden gap-1.5 bg-surface p-1.5 pointer-coarse:flex">
        {Object.entries(KEYS).map(([name, keys]) => (
          <Button key={name} className="flex-1" onClick={() => emulator?.press(keys)}>
            {name}
          </Button>
        ))}
      </div>
    </>
  );
}
