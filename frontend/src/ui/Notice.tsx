import { CircleAlert, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import type { Tone } from "./Badge";
import { Prose } from "./Prose";
import "./Notice.css";

interface Props {
  tone: Tone;
  icon: LucideIcon;
  action?: ReactNode;
  children: ReactNode;
}

export function Notice({ tone, icon: Icon, action, children }: Props) {
  return (
    <div className="notice" data-tone={tone}>
      <Icon />
      <div className="grow">{children}</div>
      {action}
    </div>
  );
}

export function ErrorNotice({ error, action }: { error: Error | null; action?: ReactNode }) {
  if (!error) return null;
  return (
    <div role="alert">
      <Notice tone="bad" icon={CircleAlert} action={action}>
        <Prose text={error.message} />
      </Notice>
    </div>
  );
}
