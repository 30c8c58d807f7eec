import { Check, Pencil } from "lucide-react";
import { type KeyboardEvent, useEffect, useRef, useState } from "react";
import { Button } from "../ui/Button";
import { Prose } from "../ui/Prose";

interface Props {
  value: string;
  onChange: (statement: string) => void;
}

/** A rule's statement, which the approver can reword in place. */
export function Statement({ value, onChange }: Props) {
  // What Escape goes back to. It is set only while editing.
  const [original, setOriginal] = useState<string>();
  const editing = original !== undefined;
  const editor = useRef<HTMLTextAreaElement>(null);
  const toggle = useRef<HTMLButtonElement>(null);

  useEffect(() => {
    editor.current?.focus();
    editor.current?.select();
  }, [editing]);

  function finish(statement: string) {
    onChange(statement.trim() || original!);
    setOriginal(undefined);
    toggle.current?.focus();
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.nativeEvent.isComposing || !["Enter", "Escape"].includes(event.key)) return;
    event.preventDefault();
    finish(event.key === "Enter" ? value : original!);
  }

  return (
    <>
      {editing ? (
        <div className="field grow">
          <textarea
            ref={editor}
            aria-label="Statement"
            value={value}
            onChange={(event) => onChange(event.target.value.replaceAll("\n", " "))}
            onKeyDown={onKeyDown}
          />
        </div>
      ) : (
        <h3 className="grow">
          <Prose text={value} />
        </h3>
      )}
      <Button
        ref={toggle}
        variant="quiet"
        icon={editing ? Check : Pencil}
        aria-label={editing ? "Finish editing" : "Edit the statement"}
        title={editing ? "Finish editing" : "Edit the statement"}
        onClick={() => (editing ? finish(value) : setOriginal(value))}
      />
    </>
  );
}
