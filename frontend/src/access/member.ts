import { createContext, use } from "react";
import type { Member } from "../api/schema";

export const MemberContext = createContext<Member | null>(null);

/** The member who is signed in. Only views inside the workspace may ask. */
export function useMember(): Member {
  return use(MemberContext)!;
}
