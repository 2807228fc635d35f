import { useSearchParams } from "next/navigation";
import { useEffect, useEffectEvent, useState } from "react";

const TYPING_PAUSE_MS = 250;
/** For a link that leaves the address as it is, such as one to a new tab. */
const LINK_PAUSE_MS = 5000;

/** What is being typed, which is passed on at a pause. It follows a value that changes from outside. */
export function useTyping(
  value: string | null,
  onChange: (value: string | null) => void,
): [string, (text: string) => void] {
  const [typed, setTyped] = useState<string>();
  const passOn = useEffectEvent((text: string) => {
    onChange(text || null);
    setTyped(undefined);
  });
  const address = useSearchParams().toString();
  // biome-ignore lint/correctness/useExhaustiveDependencies: a new address ends the wait for a link
  useEffect(() => {
    if (typed === undefined) return;
    const passOnAfter = (ms: number): number => window.setTimeout(() => passOn(typed), ms);
    let timer = passOnAfter(TYPING_PAUSE_MS);
    // Changing the address would cancel a link that is being followed.
    function awaitLink({ target }: MouseEvent): void {
      if (!(target as Element).closest("a")) return;
      clearTimeout(timer);
      timer = passOnAfter(LINK_PAUSE_MS);
    }
    document.addEventListener("click", awaitLink, true);
    return () => {
      clearTimeout(timer);
      document.removeEventListener("click", awaitLink, true);
    };
  }, [typed, address]);
  return [typed ?? value ?? "", setTyped];
}
