import { useQuery } from "@tanstack/react-query";
import { Link } from "wouter";
import { ruleQuery } from "../api/queries";
import { PullLink } from "../learn/PullLink";
import { Catches, ScriptedCatches } from "../metrics/Records";
import { SessionList } from "../sessions/SessionList";
import { Ago } from "../ui/Ago";
import { Badge } from "../ui/Badge";
import { count, shortHash } from "../ui/format";
import { Page, PendingPage, Section } from "../ui/Page";
import { Prose } from "../ui/Prose";
import { Cases } from "./Cases";
import { Examples } from "./Examples";
import { RuleActions } from "./RuleActions";
import { RuleFacts } from "./RuleFacts";
import { actOf, RULE_LOOKS } from "./status";
import { TestCode } from "./TestCode";

export default function RulePage({ repository, id }: { repository: string; id: string }) {
  const query = useQuery(ruleQuery(repository, id));
  if (!query.data) return <PendingPage title="Rule" query={query} />;
  const { rule, eval: regression, ...origin } = query.data;
  const isLive = ["proposed", "approved", "merged"].includes(origin.status);
  const filters = { repository, rule: id };
  const lead = (
    <div className="row wrap">
      <Badge {...RULE_LOOKS[origin.status]} />
      <RuleFacts rule={rule} />
    </div>
  );
  return (
    <Page title={rule.statement} lead={lead} action={isLive && <RuleActions detail={query.data} />}>
      <div className="card padded stack">
        {rule.rationale && (
          <p>
            <Prose text={rule.rationale} />
          </p>
        )}
        <Examples examples={rule.examples} />
      </div>
      <Section
        title="Origin"
        aside={<Link href={`/sessions/${origin.session_id}`}>See the proof</Link>}
      >
        <dl className="card padded terms">
          <dt>Repository</dt>
          <dd>{origin.repository_name}</dd>
          <dt>Taught in</dt>
          <dd>
            <Link href={`/sessions/${origin.origin.id}`}>
              <Prose text={origin.origin.title} />
            </Link>{" "}
            <span className="muted">by {origin.origin.created_by}</span>
          </dd>
          <dt>Branch</dt>
          <dd>
            <code>{origin.branch}</code> at <code>{shortHash(origin.commit)}</code>
          </dd>
          {origin.pull_url && (
            <>
              <dt>Pull request</dt>
              <dd>
                <PullLink url={origin.pull_url} />
              </dd>
            </>
          )}
          <dt>{actOf(query.data)}</dt>
          <dd>
            by {origin.approved_by}, <Ago at={origin.approved_at} />
          </dd>
          {rule.proof && (
            <>
              <dt>Caught</dt>
              <dd>{count(rule.proof.corrected, "place")} in the agent's version</dd>
              <dt>Tests</dt>
              <dd>
                <Prose text={rule.proof.baseline} />
              </dd>
            </>
          )}
        </dl>
      </Section>
      <Section title="Catches" aside={`${count(origin.catches, "mistake")} prevented`}>
        {origin.catches > 0 && <ScriptedCatches />}
        <Catches
          filters={{ ...filters, limit: 10 }}
          empty={
            <p className="card padded muted">
              None yet. One counts when this rule catches a mistake that is then fixed.
            </p>
          }
        />
      </Section>
      <Section title="False alarms" aside={`${origin.false_alarms} reported`}>
        <SessionList
          filters={{ ...filters, kind: "learn", limit: 10 }}
          empty={<p className="card padded muted">None reported.</p>}
        />
      </Section>
      <Section
        title="Regression eval"
        aside={
          <>
            Replayed by <code>reflex eval</code>
          </>
        }
      >
        {regression.cases.length > 0 ? (
          <Cases cases={regression.cases.map((evalCase) => ({ case: evalCase }))} />
        ) : (
          <p className="card padded muted">It has no cases.</p>
        )}
        <TestCode test={regression.test} />
      </Section>
    </Page>
  );
}
