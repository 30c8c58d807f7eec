import type { ReactNode } from "react";

/** Only a link that leaves the workspace for the web, and without telling where it came from. */
export function OutsideLink({ href, children }: { href?: string | null; children: ReactNode }) {
  if (!href || !/^https?:\/\//i.test(href)) return children;
  return (
    <a href={href} title={href} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  );
}
