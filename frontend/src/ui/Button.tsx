import { LoaderCircle, type LucideIcon } from "lucide-react";
import type { ComponentProps } from "react";
import "./Button.css";

interface Props extends ComponentProps<"button"> {
  variant?: "primary" | "danger" | "quiet";
  icon?: LucideIcon;
  busy?: boolean;
}

export function Button({ variant, icon, busy = false, onClick, children, ...rest }: Props) {
  const Icon = busy ? LoaderCircle : icon;
  return (
    <button
      type="button"
      className="button"
      data-variant={variant}
      // `disabled` would drop the keyboard's focus.
      aria-disabled={busy || undefined}
      onClick={busy ? (event) => event.preventDefault() : onClick}
      {...rest}
    >
      {Icon && <Icon />}
      {children}
    </button>
  );
}
