import { Dialog as Base } from "@base-ui/react/dialog";
import { X } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "./Button";
import "./Popup.css";

interface Props {
  title: string;
  /** Shows no title bar and no padding. */
  bare?: boolean;
  onClose: () => void;
  children: ReactNode;
}

/** It is open for as long as it is rendered. */
export function Dialog({ title, bare = false, onClose, children }: Props) {
  return (
    <Base.Root open onOpenChange={onClose}>
      <Base.Portal>
        <Base.Backdrop className="backdrop" />
        <Base.Popup className={bare ? "dialog popup" : "dialog popup stack framed"}>
          <Base.Title className={bare ? "visually-hidden" : undefined}>{title}</Base.Title>
          {children}
          {!bare && <Base.Close render={<Button variant="quiet" icon={X} aria-label="Close" />} />}
        </Base.Popup>
      </Base.Portal>
    </Base.Root>
  );
}
