import { ChevronRight } from "lucide-react";
import { type ReactNode, useState } from "react";
import "./Disclosure.css";

interface Props {
  summary: ReactNode;
  /** Whether it is open until the reader says otherwise. */
  defaultOpen?: boolean;
  className?: string;
  children: ReactNode;
}

/** Its content is rendered only while it is open, so closed diffs and logs cost nothing. */
export function Disclosure({ summary, defaultOpen = false, className = "", children }: Props) {
  const [chosen, choose] = useState<boolean>();
  const open = chosen ?? defaultOpen;
  return (
    <div className={`disclosure ${className}`}>
      <button type="button" aria-expanded={open} onClick={() => choose(!open)}>
        <ChevronRight className="chevron" />
        {summary}
      </button>
      {open && <div className="disclosed">{children}</div>}
    </div>
  );
}
