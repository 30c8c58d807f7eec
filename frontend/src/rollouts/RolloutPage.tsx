import { useQuery } from "@tanstack/react-query";
import { Archive, Terminal } from "lucide-react";
import { useState } from "react";
import { useMember } from "../access/member";
import type { Lesson, RolloutDetail } from "../api/schema";
import { Code } from "../code/Code";
import { Examples } from "../rules/Examples";
import { NoRunnerNotice } from "../sessions/SessionNotice";
import { Ago } from "../ui/Ago";
import { Badge } from "../ui/Badge";
import { Button } from "../ui/Button";
import { Confirm } from "../ui/Confirm";
import { Disclosure } from "../ui/Disclosure";
import { Field } from "../ui/Field";
import { shortHash } from "../ui/format";
import { Facts } from "../ui/List";
import { Notice } from "../ui/Notice";
import { Page, PendingPage, Section } from "../ui/Page";
import { Prose } from "../ui/Prose";
import { Approvals } from "./Approvals";
import { Exemptions } from "./Exemptions";
import { decideOn, isBusy, rolloutQuery } from "./queries";
import { governs, isOpen, STAGE_LOOKS } from "./status";
import { Commands, Targets } from "./Targets";

export default function RolloutPage({ id }: { id: string }) {
  const query = useQuery(rolloutQuery(id));
  const rollout = query.data;
  if (!rollout) return <PendingPage title="Rollout" query={query} />;
  const { source, commit, lesson, note } = rollout;
  const look = STAGE_LOOKS[rollout.stage];
  const lead = (
    <div className="row wrap">
      <output aria-label="Status">
        <Badge {...look} />
      </output>
      <Facts>
        <span className="mono">{rollout.rule}</span>
        {source && `from ${source.name}${commit ? ` at ${shortHash(commit)}` : ""}`}
        {`proposed by ${rollout.proposed_by}`}
        <Ago at={rollout.proposed_at} />
      </Facts>
    </div>
  );
  return (
    <Page title={rollout.statement ?? rollout.rule} lead={lead} action={<End rollout={rollout} />}>
      {isBusy(rollout) && <NoRunnerNotice />}
      {note && (
        <Notice tone={look.tone} icon={look.icon}>
          <Prose text={note} />
        </Notice>
      )}
      {lesson && (
        <>
          <Version lesson={lesson} />
          {rollout.runs_commands && (
            <Notice tone="warn" icon={Terminal}>
              <div className="stack tight">
                It runs a command, so it goes only where a maintainer accepts it.
                <Commands rollout={rollout} />
              </div>
            </Notice>
          )}
          <Approvals rollout={rollout} />
          <Targets rollout={rollout} />
          <Exemptions rollout={rollout} />
        </>
      )}
    </Page>
  );
}

function Version({ lesson }: { lesson: Lesson }) {
  const { rationale, examples, proof, checks = [], scope: { include, exclude } = {} } = lesson.rule;
  return (
    <Section title="The rule" aside={proof ? `Proved on ${proof.date}` : "Unproven"}>
      <div className="card padded stack">
        {rationale && (
          <p>
            <Prose text={rationale} />
          </p>
        )}
        <Examples examples={examples} />
        <Facts>
          {checks.length === 0 && "Guidance, not checked"}
          {include?.length ? `Only in ${include.join(", ")}` : "In every folder"}
          {!!exclude?.length && `except ${exclude.join(", ")}`}
        </Facts>
        <Disclosure className="small" summary="The exact version, with its eval">
          <Code code={JSON.stringify(lesson, null, 2)} path="rule.json" foldAfter={60} />
        </Disclosure>
      </div>
    </Section>
  );
}

function End({ rollout }: { rollout: RolloutDetail }) {
  const member = useMember();
  const [isAsking, setAsking] = useState(false);
  const isPromoted = rollout.stage === "warn" || rollout.stage === "block";
  const withdraws = !isPromoted && rollout.authors.some((it) => it.proposed && it.id === member.id);
  if (!isOpen(rollout) || !(withdraws || governs(member, rollout))) return null;
  const verb = isPromoted ? "End the rollout" : withdraws ? "Withdraw" : "Turn down";
  return (
    <>
      <Button icon={Archive} onClick={() => setAsking(true)}>
        {verb}
      </Button>
      {isAsking && (
        <Confirm
          title={`${verb}?`}
          verb={verb}
          destroys
          act={(text) => decideOn(rollout.id, { action: "end", reason: text("reason") })}
          onClose={() => setAsking(false)}
        >
          <p className="muted">
            {isPromoted
              ? "Each repository that has the rule gets a pull request that retires it. Its source keeps it."
              : "Nothing has been pushed, and nothing will be."}
          </p>
          <Field label="Reason">
            {(control) => <input {...control} name="reason" autoComplete="off" />}
          </Field>
        </Confirm>
      )}
    </>
  );
}
