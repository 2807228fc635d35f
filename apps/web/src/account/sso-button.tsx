import { Building2 } from "lucide-react";
import type { ReactNode } from "react";
import { api } from "../lib/api.ts";
import { buttonClass } from "../ui/button.tsx";
import { useSignInState } from "./sign-in-state.ts";

/** Goes above a form for a password. Nothing, where there is no single sign-on. */
export function SsoButton({ next, otherwise }: { next?: string; otherwise: string }): ReactNode {
  const provider = useSignInState().data?.sso;
  if (!provider) return null;
  return (
    <>
      <a href={api.people.ssoUrl(next)} className={`${buttonClass()} w-full`}>
        <Building2 className="size-4 shrink-0" />
        <span className="truncate">Continue with {provider}</span>
      </a>
      <p className="flex items-center gap-3 text-muted text-xs before:flex-1 before:border-edge before:border-t after:flex-1 after:border-edge after:border-t">
        {otherwise}
      </p>
    </>
  );
}
