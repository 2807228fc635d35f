"use client";

import { type ReactNode, useEffect } from "react";
import { useLinkToken } from "../account/link-token.ts";
import { DocumentTitle } from "../ui/page.tsx";
import { Loading } from "../ui/states.tsx";
import { OFFER_ITEM } from "./shared.ts";

/** A fragment would not outlast signing in, so the tab keeps the token meanwhile. */
export function OfferArrival(): ReactNode {
  const token = useLinkToken();
  useEffect(() => {
    if (token === undefined) return;
    sessionStorage.setItem(OFFER_ITEM, token);
    location.replace("/slack");
  }, [token]);
  return (
    <main className="mx-auto max-w-3xl px-6 pt-24">
      <DocumentTitle>Link Slack</DocumentTitle>
      <Loading />
    </main>
  );
}
