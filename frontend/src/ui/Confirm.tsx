import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Button } from "./Button";
import { Dialog } from "./Dialog";
import { type FormText, onSubmit } from "./form";
import { ErrorNotice } from "./Notice";

interface Props {
  title: string;
  /** What the button says. */
  verb: string;
  destroys?: boolean;
  /** Given the text of the fields among the children. The dialog closes once it resolves. */
  act: (text: FormText) => Promise<unknown>;
  onClose: () => void;
  children: ReactNode;
}

/** A dialog that does one thing, and stays open with the reason if that fails. */
export function Confirm({ title, verb, destroys = false, act, onClose, children }: Props) {
  const action = useMutation({ mutationFn: act, onSuccess: onClose });
  return (
    <Dialog title={title} onClose={onClose}>
      <form className="stack" onSubmit={onSubmit((text) => action.mutate(text))}>
        {children}
        <ErrorNotice error={action.error} />
        <div className="row end">
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" variant={destroys ? "danger" : "primary"} busy={action.isPending}>
            {verb}
          </Button>
        </div>
      </form>
    </Dialog>
  );
}
