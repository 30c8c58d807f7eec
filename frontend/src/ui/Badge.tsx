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
