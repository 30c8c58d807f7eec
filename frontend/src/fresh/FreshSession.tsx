import { Bot } from "lucide-react";
import { Link } from "wouter";
import type { Phase } from "../api/schema";
import { CallList } from "../build/CallList";
import { allEvidence, callsOf, findEvidence } from "../sessions/log";
import { SessionNotice } from "../sessions/SessionNotice";
import type { SessionProps } from "../sessions/SessionPage";
import { STEP_LOOKS, stepsOf } from "../timeline/steps";
import { Timeline } from "../timeline/Timeline";
import { Mark } from "../ui/Badge";
import { Notice } from "../ui/Notice";
import { Section } from "../ui/Page";
import { Prose } from "../ui/Prose";
import Attempt from "./Attempt";
import "./FreshSession.css";

export default function FreshSession({ session, log }: SessionProps) {
  const isScripted = allEvidence(log, "attempt").some((attempt) => attempt.scripted);
  const asked = session.task.kind === "fresh" && session.task.request;
  const task = asked || findEvidence(log, "plan")?.plan;
  const counted = log.prevented.length > 0 && (
    <Link className="button" href="/metrics">
      See the metrics
    </Link>
  );
  return (
    <>
      <SessionNotice log={log} action={counted} />
      {task && (
        <Section
          title="The task, the same for both"
          aside={session.parent && <Link href={`/sessions/${session.parent}`}>See the lesson</Link>}
        >
          <blockquote className="as-typed">
            <Prose text={task} />
          </blockquote>
        </Section>
      )}
      <div className="attempts">
        <Arm
          session={session}
          log={log}
          phase="control"
          title="Without memory"
          aside="The control"
        />
        <Arm
          session={session}
          log={log}
          phase="with_memory"
          title="With memory"
          aside="A new agent, with only the repository's files"
        />
      </div>
      {isScripted && (
        <Notice tone="neutral" icon={Bot}>
          <strong>A script played both agents</strong>, because the runner has no model. It works
          through the real tools and acts on the memory that it reads. It shows the mechanism, and
          says nothing about any model.
        </Notice>
      )}
      <Section title="Stages">
        <Timeline steps={stepsOf(session.phases, log)} withoutEvidence />
      </Section>
    </>
  );
}

function Arm({
  session,
  log,
  phase,
  ...heading
}: SessionProps & { phase: Phase; title: string; aside: string }) {
  const attempt = allEvidence(log, "attempt").find(
    ({ with_memory }) => with_memory === (phase === "with_memory"),
  );
  const step = stepsOf(session.phases, log).find((it) => it.phase === phase)!;
  const calls = callsOf(log).filter(({ body }) => body.phase === phase);
  const look = STEP_LOOKS[step.state];
  return (
    <Section {...heading}>
      {attempt ? (
        <Attempt attempt={attempt} />
      ) : (
        <p className="card line row muted">
          <Mark {...look} />
          <span>
            <Prose text={step.detail ?? look.label} />
          </span>
        </p>
      )}
      <CallList title="What it did" calls={calls} log={log} defaultOpen={!attempt} />
    </Section>
  );
}
