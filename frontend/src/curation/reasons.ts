import { BellOff, Copy, Gauge, History, Moon, Swords } from "lucide-react";
import type { Curated, CurationReason, Observation } from "../api/schema";
import type { Look } from "../ui/Badge";

export const REASON_LOOKS: Record<CurationReason, Look & { advice: string }> = {
  contradictory: { label: "Contradictory", tone: "bad", icon: Swords, advice: "Revise" },
  no_measured_help: {
    label: "No measured help",
    tone: "warn",
    icon: Gauge,
    advice: "Revise or retire",
  },
  often_suppressed: { label: "Often suppressed", tone: "warn", icon: BellOff, advice: "Narrow" },
  stale: { label: "Stale", tone: "warn", icon: History, advice: "Revise or retire" },
  redundant: { label: "Redundant", tone: "neutral", icon: Copy, advice: "Retire" },
  unused: { label: "Unused", tone: "neutral", icon: Moon, advice: "Revise or retire" },
};

const named = ({ kind, name }: Curated) => `the ${kind} \`${name}\``;

export function adviceOn({ subject, reason, other }: Observation): string {
  const rival = reason === "contradictory" && other ? ` or ${named(other)}` : "";
  return `${REASON_LOOKS[reason].advice} ${named(subject)}${rival}`;
}
