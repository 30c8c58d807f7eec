import { type RefObject, useEffect, useRef, useState } from "react";
import type { PreviewHandle } from "../preview/Preview";
import { type Edits, fieldsOf, type Picked, pickedFrom } from "./picked";
import { hasChanged, type Workspace } from "./workspace";

export type DesignMode = ReturnType<typeof useDesignMode>;

/** The workspace's side of the script that is in the previewed page. */
export function useDesignMode(preview: RefObject<PreviewHandle | null>, workspace: Workspace) {
  const [isOn, setOn] = useState(false);
  const [picked, setPicked] = useState<Picked>();
  const [edits, setEdits] = useState<Edits>({});
  /** For each trial that has been sent, the last turn before it. */
  const trials = useRef(new Map<number, { after: number; selector: string }>());
  const trialCount = useRef(0);
  const tell = (type: string, more?: object) => preview.current?.send({ type, ...more });

  // A trial stays on the page until the source has taken its place, or the turn has come to nothing.
  useEffect(() => {
    for (const [trial, { after, selector }] of trials.current) {
      const turn = [...workspace.turns.values()].find(
        ({ id, order }) => id > after && "element" in order && order.element?.selector === selector,
      );
      if (turn?.ended && (!hasChanged(turn) || workspace.shownSeq > turn.endedSeq)) {
        preview.current?.send({ type: "release", trial });
        trials.current.delete(trial);
      }
    }
  }, [preview, workspace]);

  const refreshedSeq = useRef(workspace.shownSeq);
  useEffect(() => {
    if (refreshedSeq.current !== workspace.shownSeq) preview.current?.send({ type: "refresh" });
    refreshedSeq.current = workspace.shownSeq;
  }, [preview, workspace.shownSeq]);

  function choose(next?: Picked) {
    setPicked(next);
    setEdits({});
  }

  function drop() {
    tell("drop");
    choose();
  }

  function turn(on: boolean) {
    setOn(on);
    tell("pick", { on });
    drop();
  }

  return {
    isOn,
    picked,
    edits,
    turn,
    drop,
    pickParent: () => tell("parent"),
    edit(next: Edits) {
      setEdits(next);
      tell("try", { edits: next });
    },
    /** Once the edits have been sent, in a turn that comes `after` this one. */
    keep(after: number) {
      if (!picked) return;
      const trial = ++trialCount.current;
      trials.current.set(trial, { after, selector: picked.element.selector });
      tell("keep", { trial });
      choose();
    },
    onLoad() {
      tell("pick", { on: isOn });
      // Another thread's turn may reload the page while someone is editing.
      if (picked) tell("resume", { selector: picked.element.selector, edits });
    },
    onMessage(data: unknown) {
      const sent = fieldsOf(data);
      if (isOn && sent.type === "picked") choose(pickedFrom(sent));
      if (isOn && sent.type === "escape") turn(false);
    },
  };
}
