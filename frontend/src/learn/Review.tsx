import type { ApprovedLesson } from "../api/schema";
import { Diff } from "../code/Diff";
import { DecisionBar } from "../sessions/DecisionBar";
import type { Log, ProposalOf } from "../sessions/log";
import type { Step } from "../timeline/steps";
import { Disclosure } from "../ui/Disclosure";
import { count } from "../ui/format";
import { Section } from "../ui/Page";
import { useDraft } from "../ui/useDraft";
import { LessonCard } from "./LessonCard";
import { Statement } from "./Statement";

interface Choice {
  leftOut?: boolean;
  statement?: string;
}

interface Props {
  sessionId: string;
  proposal: ProposalOf<"lessons">;
  log: Log;
  /** The stages that the proof lacks. */
  notRun: Step[];
  onDecided: () => void;
}

/** The proposed rules, for a human to keep, reword or turn down. */
export function Review({ sessionId, proposal, log, notRun, onDecided }: Props) {
  const [choices, setChoices] = useDraft<Record<string, Choice>>(`review/${sessionId}`, {});
  const choose = (id: string, change: Choice) =>
    setChoices({ ...choices, [id]: { ...choices[id], ...change } });

  const drafts = proposal.lessons.map(({ rule }) => {
    const { leftOut = false, statement = rule.statement } = choices[rule.id] ?? {};
    return { rule, kept: !leftOut, statement, reworded: statement !== rule.statement };
  });
  const lessons = drafts
    .filter((draft) => draft.kept)
    .map(({ rule, statement, reworded }): ApprovedLesson => ({
      id: rule.id,
      statement: reworded ? statement : undefined,
    }));
  const isAsProposed = drafts.every((draft) => draft.kept && !draft.reworded);
  const filesSummary = (
    <>
      <strong className="grow">Files that approval writes</strong>
      <span className="muted small">
        {isAsProposed ? count(proposal.files.length, "file") : "Shown without your changes"}
      </span>
    </>
  );

  return (
    <Section title={count(drafts.length, "proposed rule")}>
      <div className="card divided">
        {drafts.map(({ rule, kept, statement }) => (
          <LessonCard key={rule.id} rule={rule} kept={kept} log={log}>
            {drafts.length > 1 && (
              <input
                type="checkbox"
                aria-label={`Keep ${rule.id}`}
                checked={kept}
                onChange={() => choose(rule.id, { leftOut: kept })}
              />
            )}
            <Statement
              value={statement}
              onChange={(text) => choose(rule.id, { statement: text })}
            />
          </LessonCard>
        ))}
      </div>
      <Disclosure className="card" summary={filesSummary}>
        <Diff files={proposal.files} openLines={0} />
      </Disclosure>
      <DecisionBar
        sessionId={sessionId}
        proposalSeq={log.proposalSeq}
        onDecided={onDecided}
        approval={lessons.length ? { verdict: "approve", lessons } : undefined}
        approveLabel={lessons.length ? `Approve ${count(lessons.length, "rule")}` : "Approve"}
      >
        {notRun.length > 0 && (
          <strong className="toned" data-tone="warn">
            Not run: {notRun.map((step) => step.title).join(", ")}.{" "}
          </strong>
        )}
        {lessons.length ? (
          <>
            Approval pushes a <code>reflex/…</code> branch.
          </>
        ) : (
          "Keep at least one rule, or reject."
        )}
      </DecisionBar>
    </Section>
  );
}
