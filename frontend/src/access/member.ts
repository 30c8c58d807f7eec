import { createContext, use } from "react";
import type { Access, Member, Role, Session } from "../api/schema";

export const MemberContext = createContext<Member | null>(null);

/** The member who is signed in. Only views inside the workspace may ask. */
export function useMember(): Member {
  return use(MemberContext)!;
}

/** From the least to the most, with what each adds. */
export const ROLES = {
  guest: "Sees only the repositories that are granted.",
  viewer: "Reads sessions, rules and metrics.",
  contributor: "Starts work and approves their own plans. Needs no git access.",
  maintainer: "Also approves lessons, and anyone's plans.",
  admin: "Also manages members, repositories, runners and settings.",
} as const satisfies Partial<Record<Role, string>>;

export function rank(role: Role): number {
  return Object.keys(ROLES).indexOf(role === "visitor" ? "maintainer" : role);
}

/**
 * Whether they have `role` in each of these repositories or, with none given, in any. This only
 * chooses what to show: the server decides.
 */
export function can(member: Access, role: Role, repositories: string[] = []): boolean {
  const { grants = {} } = member;
  const reaches = (held: Role | undefined) => !!held && rank(held) >= rank(role);
  if (reaches(member.role)) return true;
  return repositories.length > 0
    ? repositories.every((id) => reaches(grants[id]))
    : Object.values(grants).some(reaches);
}

/** The least role in which they decide on what a session proposes. */
export function roleToDecide({ id }: Member, { kind, created_by_id }: Session): Role {
  const isPlan = kind !== "learn" && kind !== "revise";
  return isPlan && created_by_id === id ? "contributor" : "maintainer";
}

export function canIn(member: Access, role: Role, session: Session): boolean {
  const first = session.repository_id ? [session.repository_id] : [];
  return can(member, role, [...first, ...session.other_repositories.map(({ id }) => id)]);
}
