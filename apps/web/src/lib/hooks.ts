import { type CreateOptions, newIdempotencyKey } from "@nightjar/sdk";
import { usePathname } from "next/navigation";
import { useEffect, useRef, useState } from "react";

/** The id in a path such as `/tasks/ID`. Undefined until mounted, since the exported page is for `_`. */
export function usePathId(): string | undefined {
  const pathname = usePathname();
  const [id, setId] = useState<string>();
  useEffect(() => setId(pathname.split("/")[2]), [pathname]);
  return id;
}

/** Submitting the same request again reuses its key, so that a lost answer does not make two of a thing. */
export function useIdempotency(): (request: object) => CreateOptions {
  const last = useRef({ body: "", idempotencyKey: "" });
  return (request) => {
    const body = JSON.stringify(request);
    if (body !== last.current.body) last.current = { body, idempotencyKey: newIdempotencyKey() };
    return { idempotencyKey: last.current.idempotencyKey };
  };
}

export function useNow(everyMs: number): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), everyMs);
    return () => clearInterval(timer);
  }, [everyMs]);
  return now;
}
