import { Archive, Ban, GitBranch, GitPullRequest, ShieldCheck } from "lucide-react";
import type { RuleStatus, RuleSummary } from "../api/schema";
import type { Look } from "../ui/Badge";

export const RULE_LOOKS: Record<RuleStatus, Look> = {
  merged: { label: "In force", tone: "good", icon: ShieldCheck },
  proposed: { label: "Proposed", tone: "accent", icon: GitPullRequest },
  approved: { label: "Approved, not yet merged", tone: "warn", icon: GitBranch },
  retiring: { label: "Retired, not yet merged", tone: "warn", icon: Archive },
  rejected: { label: "Turned down", tone: "neutral", icon: Ban },
  removed: { label: "Removed", tone: "neutral", icon: Archive },
};

/** What the rule's `approved_by` did. */
export function actOf({ status, approved_by }: RuleSummary): "Proposed" | "Approved" {
  const isUnapproved = status === "proposed" || status === "rejected";
  return isUnapproved && approved_by === "Reflex" ? "Proposed" : "Approved";
}
