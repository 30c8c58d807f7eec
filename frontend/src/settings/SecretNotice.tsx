import { KeyRound } from "lucide-react";
import { Copyable } from "../ui/Copy";
import { Notice } from "../ui/Notice";

/** What is shown once, and never again. */
export interface Secret {
  name: string;
  text: string;
  advice: string;
}

export function SecretNotice({ name, text, advice }: Secret) {
  return (
    <output aria-label={`New ${name}`}>
      <Notice tone="accent" icon={KeyRound}>
        <div className="stack tight">
          {advice}
          <Copyable name={name} text={text} />
        </div>
      </Notice>
    </output>
  );
}
