import { Archive, GitBranch, ShieldCheck } from "lucide-react";
import type { RuleStatus } from "../api/schema";
import type { Look } from "../ui/Badge";

export const RULE_LOOKS: Record<RuleStatus, Look> = {
  merged: { label: "In force", tone: "good", icon: ShieldCheck },
  approved: { label: "Approved, not yet merged", tone: "warn", icon: GitBranch },
  retiring: { label: "Retired, not yet merged", tone: "warn", icon: Archive },
  removed: { label: "Removed", tone: "neutral", icon: Archive },
};
