import type { SubmitEvent } from "react";

/** Reads a named control's text, without the space around it. */
export type FormText = (name: string) => string;

/** A submit handler. Unlike a form action, it keeps what was typed when the server says no. */
export function onSubmit(handle: (text: FormText, form: HTMLFormElement) => void) {
  return (event: SubmitEvent<HTMLFormElement>) => {
    event.preventDefault();
    const data = new FormData(event.currentTarget);
    handle((name) => String(data.get(name) ?? "").trim(), event.currentTarget);
  };
}
