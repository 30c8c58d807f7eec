import {
  Archive,
  Ban,
  CircleDashed,
  CircleDot,
  Clock,
  Copy,
  History,
  LoaderCircle,
  ShieldAlert,
  ShieldCheck,
  ShieldOff,
  TriangleAlert,
} from "lucide-react";
import { rank } from "../access/member";
import type {
  Holding,
  Member,
  RolloutDetail,
  RolloutPolicy,
  RolloutStage,
  RolloutSummary,
  RolloutTarget,
} from "../api/schema";
import type { Look } from "../ui/Badge";
import { count } from "../ui/format";

export const STAGE_LOOKS: Record<RolloutStage, Look> = {
  reading: { label: "Reading the rule", tone: "neutral", icon: Clock },
  proposed: { label: "Needs approval", tone: "warn", icon: CircleDot },
  warn: { label: "Approved to warn", tone: "accent", icon: ShieldAlert },
  block: { label: "Approved to block", tone: "good", icon: ShieldCheck },
  replaced: { label: "Replaced", tone: "neutral", icon: History },
  ended: { label: "Ended", tone: "neutral", icon: Archive },
  rejected: { label: "Turned down", tone: "neutral", icon: Ban },
  unread: { label: "Could not be read", tone: "bad", icon: TriangleAlert },
};

const HOLDING_LOOKS: Record<Holding, Look> = {
  nothing: { label: "Not in force", tone: "neutral", icon: CircleDashed },
  warn: { label: "Warns", tone: "accent", icon: ShieldAlert },
  block: { label: "Blocks", tone: "good", icon: ShieldCheck },
  earlier: { label: "Earlier version", tone: "neutral", icon: History },
  retired: { label: "Retired", tone: "neutral", icon: Archive },
  twin: { label: "Has the same checks", tone: "neutral", icon: Copy },
  clash: { label: "Id is taken", tone: "bad", icon: TriangleAlert },
};

/** What the default branch holds, unless there is something more pressing to know. */
export function targetLook({ standing, is_looking, is_exempt, problem }: RolloutTarget): Look {
  const isInForce = standing && ["warn", "block", "earlier"].includes(standing.holds);
  if (is_looking) return { label: "Looking", tone: "neutral", icon: LoaderCircle };
  if (is_exempt && !isInForce) return { label: "Exempt", tone: "neutral", icon: ShieldOff };
  if (problem) return { label: "Failed", tone: "bad", icon: TriangleAlert };
  if (!standing) return { label: "Not previewed", tone: "neutral", icon: Clock };
  return HOLDING_LOOKS[standing.holds];
}

export function isOpen({ stage }: RolloutSummary): boolean {
  return ["reading", "proposed", "warn", "block"].includes(stage);
}

/** An ended rollout still has its rule to retire. */
export function isTracked(rollout: RolloutSummary): boolean {
  return isOpen(rollout) || rollout.stage === "ended";
}

/** Whether they may approve, end and exempt. This only chooses what to show: the server decides. */
export function governs(member: Member, { policy }: RolloutDetail): boolean {
  return rank(member.role) >= rank(policy.role);
}

export function describePolicy({ approvals, role }: RolloutPolicy): string {
  return count(approvals, role === "admin" ? "admin" : "organization-wide maintainer");
}

export function repositories(amount: number): string {
  return `${amount.toLocaleString("en")} ${amount === 1 ? "repository" : "repositories"}`;
}
