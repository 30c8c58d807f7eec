import { ChevronRight } from "lucide-react";
import { type ReactNode, useState } from "react";
import "./Disclosure.css";

interface Props {
  summary: ReactNode;
  /** Whether it is open until the reader says otherwise. */
  defaultOpen?: boolean;
  /** For an owner that keeps the state itself. */
  open?: boolean;
  onToggle?: () => void;
  className?: string;
  children: ReactNode;
}

/** Its content is rendered only while it is open, so closed diffs and logs cost nothing. */
export function Disclosure({ summary, className = "", children, ...state }: Props) {
  const [chosen, choose] = useState<boolean>();
  const open = state.open ?? chosen ?? state.defaultOpen ?? false;
  return (
    <div className={`disclosure ${className}`}>
      <button type="button" aria-expanded={open} onClick={state.onToggle ?? (() => choose(!open))}>
        <ChevronRight className="chevron" />
        {summary}
      </button>
      {open && <div className="disclosed">{children}</div>}
    </div>
  );
}
