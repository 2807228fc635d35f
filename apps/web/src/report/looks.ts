import type { ReportSection } from "@nightjar/protocol";
import {
  Archive,
  CircleDashed,
  CircleX,
  Eye,
  GitMerge,
  Hand,
  LoaderCircle,
  MessageSquareText,
} from "lucide-react";
import type { Look } from "../proof/badges.tsx";

export const SECTION_LOOKS: Record<ReportSection, Look & { fill: string }> = {
  ready: { tone: "good", icon: GitMerge, fill: "bg-good" },
  review: { tone: "warn", icon: Eye, fill: "bg-warn/55" },
  answered: { tone: "accent", icon: MessageSquareText, fill: "bg-accent" },
  blocked: { tone: "warn", icon: Hand, fill: "bg-warn" },
  failed: { tone: "bad", icon: CircleX, fill: "bg-bad" },
  notStarted: { tone: "neutral", icon: CircleDashed, fill: "bg-muted/55" },
  running: { tone: "accent", icon: LoaderCircle, fill: "bg-accent/45" },
  settled: { tone: "neutral", icon: Archive, fill: "bg-edge" },
};
