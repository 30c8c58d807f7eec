import type { ReactNode } from "react";

interface Props {
  label: string;
  /** Keeps its end in view as it grows. */
  fromEnd?: boolean;
  children: ReactNode;
}

/** A part of the screen that scrolls by itself, for a keyboard too. */
export function Scrolling({ label, fromEnd, children }: Props) {
  return (
    // oxlint-disable-next-line jsx-a11y/no-noninteractive-tabindex
    <section className="scrolling" aria-label={label} data-from-end={fromEnd} tabIndex={0}>
      {children}
    </section>
  );
}
