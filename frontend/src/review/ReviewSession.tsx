import { useQuery } from "@tanstack/react-query";
import { History } from "lucide-react";
import { Link } from "wouter";
import { answer, api } from "../api/client";
import { refetchInterval } from "../api/pace";
import type { ReviewRound } from "../api/schema";
import { CallList } from "../build/CallList";
import { callsOf, findEvidence } from "../sessions/log";
import { SessionNotice } from "../sessions/SessionNotice";
import type { SessionProps } from "../sessions/SessionPage";
import { STEP_LOOKS, stepsOf } from "../timeline/steps";
import { Timeline } from "../timeline/Timeline";
import { Ago } from "../ui/Ago";
import { count, shortHash } from "../ui/format";
import { ErrorNotice, Notice } from "../ui/Notice";
import { Section } from "../ui/Page";
import { ReviewFindings } from "./ReviewFindings";
import { TrackedFinding } from "./TrackedFinding";
import "./ReviewSession.css";

export default function ReviewSession({ session, log }: SessionProps) {
  const review = findEvidence(log, "review");
  const result = log.phases.refute?.report;
  const { data: history, error } = useQuery({
    queryKey: ["rounds", session.id, log.status],
    queryFn: () =>
      answer(api.GET("/api/v1/sessions/{id}/rounds", { params: { path: { id: session.id } } })),
    placeholderData: (earlier) => earlier,
    refetchInterval,
  });
  const latest = history?.rounds.at(-1)?.session_id ?? session.id;
  const toLatest = (
    <Link className="button" href={`/sessions/${latest}`}>
      See the latest
    </Link>
  );
  return (
    <>
      {latest !== session.id && (
        <Notice tone="neutral" icon={History} action={toLatest}>
          A later round has followed this one.
        </Notice>
      )}
      {review && result ? (
        <Notice
          tone={result.outcome === "not_run" ? "warn" : STEP_LOOKS[result.outcome].tone}
          icon={STEP_LOOKS[result.outcome].icon}
          action={
            session.pull && (
              <a className="button" href={session.pull.url}>
                Pull request #{session.pull.number}
              </a>
            )
          }
        >
          <strong>{result.summary}.</strong> {review.files_read} of{" "}
          {count(review.files_changed, "file")} read, at <code>{shortHash(review.commit)}</code>.
        </Notice>
      ) : (
        <SessionNotice log={log} />
      )}
      <ErrorNotice error={error} />
      <div className="review" data-done={review && ""}>
        {review && (
          <ReviewFindings
            review={review}
            tracked={(finding) => (
              <TrackedFinding
                session={session}
                finding={finding}
                status={history?.findings.find(({ id }) => id === finding.id)}
              />
            )}
          />
        )}
        <div className="stack loose">
          <Section title="Stages">
            <Timeline steps={stepsOf(session.phases, log)} withoutEvidence />
            <CallList
              title="What the agents did"
              calls={callsOf(log)}
              log={log}
              defaultOpen={!review}
            />
          </Section>
          {history && history.rounds.length > 1 && (
            <Rounds rounds={history.rounds} current={session.id} />
          )}
        </div>
      </div>
    </>
  );
}

function Rounds({ rounds, current }: { rounds: ReviewRound[]; current: string }) {
  return (
    <Section title="Rounds">
      <ol className="card divided small">
        {rounds.map(({ session_id, at, headline }, index) => (
          <li key={session_id} className="line">
            {session_id === current ? (
              <strong>Round {index + 1}</strong>
            ) : (
              <Link href={`/sessions/${session_id}`}>Round {index + 1}</Link>
            )}{" "}
            <span className="muted">
              <Ago at={at} />
            </span>
            <p className="muted">{headline ?? "No result"}</p>
          </li>
        ))}
      </ol>
    </Section>
  );
}
