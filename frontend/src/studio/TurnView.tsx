import { CircleStop, History, LoaderCircle, Redo2, SquareMousePointer, Undo2 } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import type { PickedElement } from "../api/schema";
import { CallRow } from "../build/CallRow";
import { Picture } from "../message/Picture";
import { Shot } from "../message/Shot";
import type { Entry, Log } from "../sessions/log";
import { Ago } from "../ui/Ago";
import { Button } from "../ui/Button";
import { Confirm } from "../ui/Confirm";
import { Disclosure } from "../ui/Disclosure";
import { count } from "../ui/format";
import { Markdown } from "../ui/Markdown";
import { ErrorNotice } from "../ui/Notice";
import { Prose } from "../ui/Prose";
import { sendOrder, useOrder } from "./orders";
import type { StudioProps } from "./StudioSession";
import { hasChanged, standingAfter, titleOf, type Turn, type Workspace } from "./workspace";

type Props = StudioProps & { turn: Turn };

/** One request with its answer, or one undo. */
export function TurnView(props: Props) {
  const { turn, workspace, log } = props;
  const { order, ended } = turn;
  const isUndone =
    order.action === "say" && hasChanged(turn) && !workspace.applied.includes(turn.id);
  return (
    <article className="turn stack tight" aria-label={titleOf(turn)} data-undone={isUndone}>
      {order.action === "say" ? (
        <>
          <div className="asked stack tight">
            {order.element && <ElementChip element={order.element} />}
            <p className="as-typed">
              <Prose text={order.message.text} />
            </p>
            {order.message.images?.map((image, index) => (
              <Picture key={index} image={image} name={`image ${index + 1}`} />
            ))}
          </div>
          <p className="byline muted">
            {turn.by} · <Ago at={turn.at} />
          </p>
        </>
      ) : (
        <Undone turn={turn} workspace={workspace} />
      )}
      {turn.steps.length > 0 && <Steps turn={turn} log={log} />}
      {ended?.text && (
        <div className="answer" data-outcome={ended.outcome}>
          <Markdown text={ended.text} />
        </div>
      )}
      <Footer {...props} isUndone={isUndone} />
    </article>
  );
}

function ElementChip({ element: { source, selector } }: { element: PickedElement }) {
  return (
    <span className="element-chip row small" title={selector}>
      <SquareMousePointer />
      <span className="one-line">{source ?? selector.split(" > ").at(-1)}</span>
    </span>
  );
}

function Titles({ turns }: { turns: Turn[] }) {
  return (
    <ul className="bullets">
      {turns.map((turn) => (
        <li key={turn.id}>
          <span className="block one-line">{titleOf(turn)}</span>
        </li>
      ))}
    </ul>
  );
}

function Undone({ turn, workspace }: { turn: Turn; workspace: Workspace }) {
  const parts = [
    { verb: "undid", icon: Undo2, ids: turn.tookBack },
    { verb: "brought back", icon: Redo2, ids: turn.broughtBack },
  ];
  return parts.map(
    ({ verb, icon: Icon, ids }) =>
      ids.length > 0 && (
        <div key={verb} className="undone muted small">
          <Icon />
          <div className="grow">
            {turn.by} {verb}
            <Titles turns={ids.flatMap((id) => workspace.turns.get(id) ?? [])} />
          </div>
        </div>
      ),
  );
}

const LIVE_STEPS = 4;

function Steps({ turn: { steps, ended }, log }: { turn: Turn; log: Log }) {
  const shown = (entries: Entry[]) =>
    entries.map((entry) => <Step key={entry.seq} entry={entry} log={log} />);
  if (!ended) return <div>{shown(steps.slice(-LIVE_STEPS))}</div>;
  return (
    <Disclosure className="turn-steps muted small" summary={count(steps.length, "step")}>
      {shown(steps)}
    </Disclosure>
  );
}

function Step({ entry, log }: { entry: Entry; log: Log }) {
  const { body } = entry;
  if (body.type === "call") return <CallRow entry={{ ...entry, body }} log={log} />;
  if (body.type === "screenshot") return <Shot {...body} />;
  if (body.type === "agent_said") return <Markdown text={body.text} />;
  return (
    body.type === "phase_progress" && (
      <p className="muted small">
        <Prose text={body.message} />
      </p>
    )
  );
}

function Footer({
  session,
  log,
  workspace,
  steers,
  turn,
  isUndone,
}: Props & { isUndone: boolean }) {
  const order = useOrder(session.id);
  const [restoring, setRestoring] = useState<Turn>();
  const { ended } = turn;
  const act = (label: string, icon: typeof Undo2, onClick: () => void, title?: string) =>
    steers && (
      <Button variant="quiet" icon={icon} busy={order.isPending} title={title} onClick={onClick}>
        {label}
      </Button>
    );
  const restore = (target: Turn | undefined) =>
    act("Restore all", History, () => setRestoring(target), "Take back every thread's later edits");

  let content;
  if (!ended) {
    const isAwake = log.status === "running" || log.status === "queued";
    const doing = turn.hasBegun && log.status === "running" ? "Working…" : "Waiting…";
    content = (
      <>
        <output className="row grow muted">
          {isAwake && <LoaderCircle />}
          {isAwake ? doing : "It goes on when this wakes."}
        </output>
        {isAwake && act("Stop", CircleStop, () => order.mutate({ action: "stop", turn: turn.id }))}
      </>
    );
  } else if (ended.outcome === "conflict" && turn.order.action === "undo") {
    content = restore(workspace.turns.get(turn.order.turn));
  } else if (isUndone) {
    content = (
      <span className="tally" data-tone="neutral">
        Undone
      </span>
    );
  } else if (hasChanged(turn)) {
    const later = standingAfter(turn, workspace);
    const goesFurther = later.some(({ thread }) => thread === turn.thread);
    const undo = () => order.mutate({ action: "undo", turn: turn.id });
    const isApplied = (id: number) => workspace.applied.includes(id);
    const stands = !turn.tookBack.some(isApplied) && turn.broughtBack.every(isApplied);
    content =
      turn.order.action === "undo" ? (
        stands && act(goesFurther ? "Take back from here" : "Take this back", Redo2, undo)
      ) : (
        <>
          <Link
            className="quiet grow one-line"
            href={`/sessions/${session.id}/changes`}
            title={ended.paths.join("\n")}
          >
            {ended.paths.length > 1
              ? count(ended.paths.length, "file")
              : ended.paths[0]!.split("/").at(-1)}
          </Link>
          {act(goesFurther ? "Undo from here" : "Undo", Undo2, undo, "Other threads' edits stay")}
          {later.some(({ thread }) => thread !== turn.thread) && restore(turn)}
        </>
      );
  }
  return (
    <>
      {content && <footer className="row small">{content}</footer>}
      <ErrorNotice error={order.error} />
      {restoring && (
        <Confirm
          title="Restore all files?"
          verb="Restore"
          act={() =>
            sendOrder(session.id, { action: "undo", turn: restoring.id, everything: true })
          }
          onClose={() => setRestoring(undefined)}
        >
          <p>The files go back to how they were before the first of these, in every thread:</p>
          <Titles turns={[restoring, ...standingAfter(restoring, workspace)]} />
          <p className="muted">Nothing is lost: you can take this back too.</p>
        </Confirm>
      )}
    </>
  );
}
