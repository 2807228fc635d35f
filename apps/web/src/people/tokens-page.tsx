"use client";

import type { ReactNode } from "react";
import { Page } from "../ui/page.tsx";
import { TokensSection } from "./tokens.tsx";

export function TokensPage(): ReactNode {
  return (
    <Page narrow title="Tokens" lead="For your own scripts, and whatever else calls the API for you.">
      <TokensSection of="personal" />
    </Page>
  );
}
