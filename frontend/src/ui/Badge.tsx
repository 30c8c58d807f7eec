import type { LucideIcon } from "lucide-react";
import "./Badge.css";

export type Tone = "neutral" | "accent" | "good" | "bad" | "warn";

/** How a state is shown. Colour never carries the meaning alone. */
export interface Look {
  label: string;
  tone: Tone;
  icon: LucideIcon;
}

export function Badge({ label, tone, icon: Icon }: Look) {
  return (
    <span className="badge" data-tone={tone}>
      <Icon />
      {label}
    </span>
  );
}

/** A state as its icon alone. */
export function Mark({ label, tone, icon: Icon }: Look) {
  return (
    <span className="mark toned" data-tone={tone} title={label}>
      <Icon />
      <span className="visually-hidden">{label}: </span>
    </span>
  );
}
