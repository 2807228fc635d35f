import { type CreateOptions, newIdempotencyKey } from "@nightjar/sdk";
import { usePathname, useRouter } from "next/navigation";
import { useEffect, useRef, useState } from "react";

/** The id in a path such as `/tasks/ID`. Undefined until mounted, since the exported page is for `_`. */
export function usePathId(): string | undefined {
  const pathname = usePathname();
  const [id, setId] = useState<string>();
  useEffect(() => setId(pathname.split("/")[2]), [pathname]);
  return id;
}

/** Leads on once a request is answered, unless the person has gone to another page meanwhile. */
export function useOnward(): Record<"push" | "replace", (path: string) => void> {
  const [router, here] = [useRouter(), usePathname()];
  return {
    push: (path) => location.pathname === here && router.push(path),
    replace: (path) => location.pathname === here && router.replace(path),
  };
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
