import { LoaderCircle, MessagesSquare, Plus } from "lucide-react";
import { useEffect, useRef } from "react";
import { useMember } from "../access/member";
import { NeedsContributor } from "../access/Needs";
import type { Message } from "../api/schema";
import { MessageBox } from "../message/MessageBox";
import { Button } from "../ui/Button";
import { useDraft } from "../ui/useDraft";
import { Inspector } from "./Inspector";
import { sendOrder } from "./orders";
import { describe } from "./picked";
import { Scrolling } from "./Scrolling";
import type { StudioProps } from "./StudioSession";
import { TurnView } from "./TurnView";
import type { DesignMode } from "./useDesignMode";
import { titleOf, type Workspace } from "./workspace";
import "./Threads.css";

/** A thread, or a new one: the first that this member starts after the turn `after`. */
type Choice = { thread: number } | { after: number | null } | null;

function chosenThread(choice: Choice, { threads }: Workspace, member: string): number | undefined {
  if (!choice) return [...threads.keys()][0];
  if ("thread" in choice) return choice.thread;
  const after = choice.after ?? Infinity;
  return [...threads].find(([id, [first]]) => id > after && first!.by === member)?.[0];
}

export function Threads({ design, ...props }: StudioProps & { design: DesignMode }) {
  const { session, log, workspace, steers } = props;
  const [choice, choose] = useDraft<Choice>(`thread/${session.id}`, null);
  const thread = chosenThread(choice, workspace, useMember().name);
  const turns = workspace.threads.get(thread ?? -1) ?? [];
  const box = useRef<HTMLTextAreaElement>(null);
  const current = useRef<HTMLButtonElement>(null);
  useEffect(() => {
    const tab = current.current;
    tab?.parentElement!.scrollTo({ left: tab.offsetLeft - 48 });
  }, [thread]);

  const { picked, edits } = design;
  const asked = picked ? describe(edits) : [];

  async function send({ text, images }: Message) {
    const after = [...workspace.turns.keys()].at(-1) ?? -1;
    const message = { text: [...asked, text].join("\n").trim(), images };
    await sendOrder(session.id, { action: "say", thread, message, element: picked?.element });
    design.keep(after);
    if (thread === undefined) choose({ after });
  }

  return (
    <section className="threads" aria-label="Threads">
      <header className="row">
        <div className="thread-tabs grow">
          {[...workspace.threads].map(([id, all]) => (
            <button
              key={id}
              ref={id === thread ? current : undefined}
              type="button"
              aria-pressed={id === thread}
              title={titleOf(all[0]!)}
              onClick={() => choose({ thread: id })}
            >
              {log.status === "running" && all.some(({ ended }) => !ended) && <LoaderCircle />}
              <span className="one-line">{titleOf(all[0]!)}</span>
            </button>
          ))}
          {thread === undefined && (
            <button ref={current} type="button" aria-pressed>
              New thread
            </button>
          )}
        </div>
        {steers && thread !== undefined && (
          <Button
            variant="quiet"
            icon={Plus}
            aria-label="New thread"
            title="New thread"
            onClick={() => {
              choose({ after: null });
              box.current?.focus();
            }}
          />
        )}
      </header>
      <Scrolling key={thread} label="Turns" fromEnd>
        <div className="stack loose">
          {turns.map((turn) => (
            <TurnView key={turn.id} {...props} turn={turn} />
          ))}
          {turns.length === 0 && (
            <div className="invitation stack tight">
              <MessagesSquare />
              <h2>What should change?</h2>
              <p className="muted small">
                Describe it, or turn on Design and click something in the preview. Threads work side
                by side on the same files.
              </p>
            </div>
          )}
        </div>
      </Scrolling>
      <div className="thread-dock stack tight">
        {picked && <Inspector key={picked.element.selector} design={design} picked={picked} />}
        {steers ? (
          <MessageBox
            ref={box}
            label="Message"
            placeholder={picked ? "Or describe a change to it…" : "Ask for a change…"}
            verb={asked.length > 0 ? "Apply" : "Send"}
            draft={`message/${session.id}`}
            optional={asked.length > 0}
            send={send}
          />
        ) : (
          <NeedsContributor to="write here" />
        )}
      </div>
    </section>
  );
}
