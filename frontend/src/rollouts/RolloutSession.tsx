import { Link } from "wouter";
import { SessionNotice } from "../sessions/SessionNotice";
import type { SessionProps } from "../sessions/SessionPage";
import { stepsOf } from "../timeline/steps";
import { Timeline } from "../timeline/Timeline";

/** One repository's part in a rollout. */
export default function RolloutSession({ session, log }: SessionProps) {
  const onward = (
    <Link className="button" href="/memory/rollouts">
      See the rollouts
    </Link>
  );
  return (
    <>
      <SessionNotice log={log} action={onward} />
      <Timeline steps={stepsOf(session.phases, log)} />
    </>
  );
}
