import { Link } from "wouter";
import { SessionNotice } from "../sessions/SessionNotice";
import type { SessionProps } from "../sessions/SessionPage";
import { stepsOf } from "../timeline/steps";
import { Timeline } from "../timeline/Timeline";
import { Section } from "../ui/Page";
import { Prose } from "../ui/Prose";

/** A session that publishes a skill, replays a Build or surveys a repository. */
export default function SkillSession({ session, log }: SessionProps) {
  const { task, parent } = session;
  const place = `?${new URLSearchParams({ repository: session.repository_name ?? "" })}`;
  const onward = (
    <Link
      className="button"
      href={`/memory/${task.kind === "survey" ? "curation" : "skills"}${place}`}
    >
      {task.kind === "survey" ? "See the suggestions" : "See the skills"}
    </Link>
  );
  return (
    <>
      <SessionNotice log={log} action={onward} />
      {task.kind === "replay_skill" && (
        <Section
          title="The request, the same for both"
          aside={parent && <Link href={`/sessions/${parent}`}>See its Build</Link>}
        >
          <blockquote className="as-typed">
            <Prose text={task.replay.request.text} />
          </blockquote>
        </Section>
      )}
      <Timeline steps={stepsOf(session.phases, log)} />
    </>
  );
}
