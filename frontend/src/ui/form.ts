import type { SubmitEvent } from "react";

/** Reads a named control's text, without the space around it. */
export interface FormText {
  (name: string): string;
  /** For code, in which that space counts. */
  verbatim(name: string): string;
  /** For a list, with an item on each line. */
  lines(name: string): string[];
}

/** A submit handler. Unlike a form action, it keeps what was typed when the server says no. */
export function onSubmit(handle: (text: FormText, form: HTMLFormElement) => void) {
  return (event: SubmitEvent<HTMLFormElement>) => {
    event.preventDefault();
    const data = new FormData(event.currentTarget);
    const verbatim = (name: string) => String(data.get(name) ?? "");
    const text = (name: string) => verbatim(name).trim();
    const lines = (name: string) =>
      text(name)
        .split(/\s*\n\s*/)
        .filter(Boolean);
    handle(Object.assign(text, { verbatim, lines }), event.currentTarget);
  };
}
