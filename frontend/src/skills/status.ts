import { Archive, Ban, Check, CircleDot, GitBranch, ShieldCheck } from "lucide-react";
import { can, rank } from "../access/member";
import type { Access, Role, SkillStatus, SkillSummary, VersionState } from "../api/schema";
import type { Look } from "../ui/Badge";

export const SKILL_LOOKS: Record<SkillStatus, Look> = {
  proposed: { label: "Needs approval", tone: "warn", icon: CircleDot },
  approved: { label: "Approved, not yet merged", tone: "warn", icon: GitBranch },
  in_force: { label: "In force", tone: "good", icon: ShieldCheck },
  retiring: { label: "Retired, not yet merged", tone: "warn", icon: Archive },
  retired: { label: "Retired", tone: "neutral", icon: Archive },
  rejected: { label: "Rejected", tone: "neutral", icon: Ban },
};

export const VERSION_LOOKS: Record<VersionState, Look> = {
  proposed: SKILL_LOOKS.proposed,
  approved: { label: "Approved", tone: "good", icon: Check },
  rejected: SKILL_LOOKS.rejected,
};

export const ORGANIZATION = "All repositories";

/** Whether they have `role` wherever the skill applies. */
export function canOn(member: Access, role: Role, { repository_id }: Partial<SkillSummary>) {
  return repository_id ? can(member, role, [repository_id]) : rank(member.role) >= rank(role);
}
