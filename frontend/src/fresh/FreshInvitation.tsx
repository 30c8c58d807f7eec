import { useInfiniteQuery, useMutation } from "@tanstack/react-query";
import { Columns2 } from "lucide-react";
import { canIn, useMember } from "../access/member";
import { sessionsQuery } from "../api/queries";
import type { Session } from "../api/schema";
import { SessionRow } from "../sessions/SessionList";
import { startSession } from "../sessions/start";
import { Button } from "../ui/Button";
import { ErrorNotice } from "../ui/Notice";
import { Section } from "../ui/Page";

/** The fresh sessions that followed a lesson, and a way to start one. */
export function FreshInvitation({ lesson, branch }: { lesson: Session; branch: string }) {
  const works = canIn(useMember(), "contributor", lesson);
  const earlier = useInfiniteQuery(sessionsQuery({ parent: lesson.id, kind: "fresh" })).data ?? [];
  const start = useMutation({
    mutationFn: () =>
      startSession({
        repository: lesson.repository_id,
        parent: lesson.id,
        task: { kind: "fresh", memory: branch },
      }),
  });
  if (!works && earlier.length === 0) return null;
  return (
    <Section title="Does it stick?">
      <ErrorNotice error={start.error} />
      <ul className="card divided">
        {earlier.map((session) => (
          <SessionRow key={session.id} session={session} />
        ))}
        <li className="padded row wrap">
          <p className="lead muted">
            Give one task to two new agents, one with this memory and one without, and compare their
            first attempts.
          </p>
          <Button
            variant={earlier.length ? undefined : "primary"}
            icon={Columns2}
            busy={start.isPending}
            disabled={!works}
            onClick={() => start.mutate()}
          >
            Run a fresh session
          </Button>
        </li>
      </ul>
    </Section>
  );
}
