import { useInfiniteQuery } from "@tanstack/react-query";
import { Inbox } from "lucide-react";
import { inboxQuery, sessionsQuery } from "../api/queries";
import { WaitingRollouts } from "../rollouts/RolloutRow";
import { WaitingSkills } from "../skills/SkillRow";
import { EmptyState } from "../ui/EmptyState";
import { PagedList } from "../ui/List";
import { Page, Section } from "../ui/Page";
import { SessionRow } from "./SessionList";

export default function InboxPage() {
  const mine = useInfiniteQuery(inboxQuery);
  const waiting = useInfiniteQuery(sessionsQuery({ status: "waiting" }));
  const others =
    mine.data && waiting.data?.filter(({ id }) => !mine.data.some((own) => own.id === id));
  const empty = (
    <EmptyState icon={Inbox} title="Nothing waits for you">
      When a session that you started or wrote to has a plan, a question or a rule for you, it
      appears here.
    </EmptyState>
  );
  return (
    <Page title="Inbox" lead="Plans, questions and rules that wait for you.">
      <PagedList query={mine} empty={empty}>
        {(session) => <SessionRow key={session.id} session={session} />}
      </PagedList>
      <WaitingSkills />
      <WaitingRollouts />
      {!!others?.length && (
        <Section title="Waiting for the team">
          <ul className="card divided">
            {others.map((session) => (
              <SessionRow key={session.id} session={session} />
            ))}
          </ul>
        </Section>
      )}
    </Page>
  );
}
