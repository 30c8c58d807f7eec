import { useMutation } from "@tanstack/react-query";
import { Check, Users } from "lucide-react";
import { useMember } from "../access/member";
import type { Level, RolloutDetail } from "../api/schema";
import { Ago } from "../ui/Ago";
import { Badge } from "../ui/Badge";
import { Button } from "../ui/Button";
import { Facts, ListRow } from "../ui/List";
import { ErrorNotice } from "../ui/Notice";
import { Section } from "../ui/Page";
import { Prose } from "../ui/Prose";
import { decideOn } from "./queries";
import { describePolicy, isOpen } from "./status";

const EFFECTS: Record<Level, string> = {
  warn: "Each repository gets a pull request. Once merged, a new violation is shown and passes.",
  block: "Where it warns, a second pull request makes a new violation fail the check.",
};

export function Approvals({ rollout }: { rollout: RolloutDetail }) {
  const { approvals, authors, policy } = rollout;
  const levels = (["warn", "block"] as const).filter(
    (level) => isOpen(rollout) || approvals.some((it) => it.level === level),
  );
  if (levels.length === 0) return null;
  const names = authors.map(({ name }) => name).join(", ");
  return (
    <Section title="Approvals" aside={`Each takes ${describePolicy(policy)}, other than ${names}`}>
      <ul className="card divided">
        {levels.map((level) => (
          <Step key={level} rollout={rollout} level={level} />
        ))}
      </ul>
    </Section>
  );
}

function Step({ rollout, level }: { rollout: RolloutDetail; level: Level }) {
  const member = useMember();
  const approve = useMutation({
    mutationFn: () => decideOn(rollout.id, { action: "approve", level }),
  });
  const given = rollout.approvals.filter((it) => it.level === level);
  const [counted, needed] = [given.filter((it) => it.counts).length, rollout.policy.approvals];
  const isNext = rollout.next_level === level;
  // After the policy is eased, approving again is what takes it further.
  const isDone = counted < needed && given.some((it) => it.member_id === member.id);
  const aside = isNext && (
    <>
      <Badge label={`${counted} of ${needed}`} tone="neutral" icon={Users} />
      {!rollout.objection && !isDone && (
        <Button
          variant="primary"
          icon={Check}
          busy={approve.isPending}
          onClick={() => approve.mutate()}
        >
          Approve to {level}
        </Button>
      )}
    </>
  );
  return (
    <ListRow title={level === "warn" ? "1. To warn" : "2. To block"} aside={aside}>
      <p>{EFFECTS[level]}</p>
      {given.map(({ member_id, name, at, counts }) => (
        <p key={member_id}>
          <Facts>
            <strong>Approved by {name}</strong>
            <Ago at={at} />
            {isNext && !counts && "no longer has the role"}
          </Facts>
        </p>
      ))}
      {isNext && rollout.objection && (
        <p>
          <Prose text={rollout.objection} />
        </p>
      )}
      <ErrorNotice error={approve.error} />
    </ListRow>
  );
}
