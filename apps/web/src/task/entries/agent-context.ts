import { createContext, type ReactNode } from "react";
import type { Entry } from "../log/entries.ts";

/** The subagent whose entries are being drawn. Undefined for the root agent. */
export const AgentContext = createContext<string | undefined>(undefined);

/** Given from above, since entries hold calls, which hold entries. */
export type DrawEntry = (entry: Entry) => ReactNode;
