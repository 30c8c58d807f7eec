import { useInfiniteQuery } from "@tanstack/react-query";
import { useMember } from "../access/member";
import type { RolloutSummary } from "../api/schema";
import { Ago } from "../ui/Ago";
import { Badge } from "../ui/Badge";
import { count } from "../ui/format";
import { Facts, ListRow } from "../ui/List";
import { Section } from "../ui/Page";
import { Prose } from "../ui/Prose";
import { waitingRolloutsQuery } from "./queries";
import { repositories, STAGE_LOOKS } from "./status";

export function RolloutRow({ rollout }: { rollout: RolloutSummary }) {
  const isPromoted = rollout.stage === "warn" || rollout.stage === "block";
  const reach = repositories(rollout.repositories);
  return (
    <ListRow
      href={`/memory/rollouts/${rollout.id}`}
      title={<Prose text={rollout.statement ?? rollout.rule} />}
      aside={<Badge {...STAGE_LOOKS[rollout.stage]} />}
    >
      <Facts>
        <span className="mono">{rollout.rule}</span>
        {isPromoted ? `in force in ${rollout.in_force} of ${reach}` : `for ${reach}`}
        {isPromoted && `${count(rollout.prevented, "mistake")} prevented`}
        {`proposed by ${rollout.proposed_by}`}
        <Ago at={rollout.proposed_at} />
      </Facts>
    </ListRow>
  );
}

/** Those that this member may approve, or accept in a repository. */
export function WaitingRollouts() {
  const enabled = useMember().role !== "visitor";
  const waiting = useInfiniteQuery({ ...waitingRolloutsQuery, enabled }).data;
  if (!waiting?.length) return null;
  return (
    <Section title="Rollouts to decide on">
      <ul className="card divided">
        {waiting.map((rollout) => (
          <RolloutRow key={rollout.id} rollout={rollout} />
        ))}
      </ul>
    </Section>
  );
}
