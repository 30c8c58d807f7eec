import { Lock } from "lucide-react";
import type { ReactNode } from "react";
import { Notice } from "../ui/Notice";

/** Stands in for what the member's role does not let them do. */
export function Needs({ children }: { children: ReactNode }) {
  return (
    <Notice tone="neutral" icon={Lock}>
      {children}
    </Notice>
  );
}

export function NeedsContributor({ to }: { to: string }) {
  return <Needs>It takes the contributor role to {to}. An admin can grant it.</Needs>;
}
