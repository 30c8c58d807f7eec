import { Check, Copy as CopyIcon } from "lucide-react";
import { useRef, useState } from "react";
import { Button } from "./Button";
import "./Copy.css";

const CONFIRM_MS = 1500;

/** A command or a secret, with a button that copies it. */
export function Copyable({ text, name }: { text: string; name: string }) {
  const [copied, setCopied] = useState(false);
  const shown = useRef<HTMLElement>(null);

  async function copy() {
    // A page that is served over plain HTTP has no clipboard, and leaves the text selected.
    getSelection()?.selectAllChildren(shown.current!);
    if (!navigator.clipboard) return;
    await navigator.clipboard.writeText(text);
    setCopied(true);
    setTimeout(() => setCopied(false), CONFIRM_MS);
  }

  return (
    <div className="copyable row">
      <code className="grow" ref={shown}>
        {text}
      </code>
      <Button
        variant="quiet"
        icon={copied ? Check : CopyIcon}
        aria-label={copied ? "Copied" : `Copy the ${name}`}
        title="Copy"
        onClick={copy}
      />
    </div>
  );
}
