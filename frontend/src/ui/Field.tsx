import { type ReactNode, useId } from "react";
import "./Field.css";

interface Props {
  label: string;
  hint?: ReactNode;
  optional?: boolean;
  /** Renders the control, given the attributes that tie it to its label and hint. */
  children: (control: { id: string; required: boolean; "aria-describedby"?: string }) => ReactNode;
}

export function Field({ label, hint, optional = false, children }: Props) {
  const id = useId();
  const hintId = hint ? `${id}-hint` : undefined;
  return (
    <div className="field stack tight">
      <label htmlFor={id}>
        {label} {optional && <span className="muted">(optional)</span>}
      </label>
      {children({ id, required: !optional, "aria-describedby": hintId })}
      {hint && (
        <p id={hintId} className="muted small">
          {hint}
        </p>
      )}
    </div>
  );
}

/** For controls that hold code, paths or revisions, which a keyboard must not "correct". */
export const verbatim = {
  className: "mono",
  spellCheck: false,
  autoCapitalize: "off",
  autoComplete: "off",
  autoCorrect: "off",
};
