import { useQuery } from "@tanstack/react-query";
import { Link } from "wouter";
import { metricsQuery } from "../api/queries";
import { RULE_LOOKS } from "../rules/status";
import { SESSION_LOOKS } from "../sessions/status";
import type { Look } from "../ui/Badge";
import { Loaded } from "../ui/Loaded";
import { Page, Section } from "../ui/Page";
import "./MetricsPage.css";

export function MetricsPage() {
  const metrics = useQuery(metricsQuery);
  return (
    <Page title="Metrics" lead="Counted from what has happened in this workspace.">
      <Loaded query={metrics}>
        {({ sessions, rules, eval_cases, repositories, runners_online }) => (
          <>
            <dl className="figures">
              <Figure name="Rules in force" amount={rules.merged} />
              <Figure name="Eval cases" amount={eval_cases} />
              <Figure name="Repositories" amount={repositories} />
              <Figure name="Runners online" amount={runners_online} />
            </dl>
            <div className="columns loose">
              <Breakdown
                title="Sessions"
                path="/sessions"
                counts={{ cancelled: 0, ...sessions }}
                looks={SESSION_LOOKS}
              />
              <Breakdown title="Rules" path="/rules" counts={rules} looks={RULE_LOOKS} />
            </div>
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Figure({ name, amount }: { name: string; amount: number }) {
  return (
    <div className="card padded">
      <dt className="muted small">{name}</dt>
      <dd>{amount.toLocaleString("en")}</dd>
    </div>
  );
}

interface BreakdownProps<Status extends string> {
  title: string;
  /** The list that each count leads to. */
  path: string;
  counts: Record<Status, number>;
  looks: Record<Status, Look>;
}

function Breakdown<Status extends string>({ title, path, counts, looks }: BreakdownProps<Status>) {
  const statuses = Object.keys(looks) as Status[];
  const total = statuses.reduce((sum, status) => sum + counts[status], 0);
  return (
    <Section title={title} aside={`${total.toLocaleString("en")} in all`}>
      <ul className="card divided">
        {statuses.map((status) => (
          <li key={status}>
            <Link
              className="share"
              href={`${path}?status=${status}`}
              data-tone={looks[status].tone}
            >
              {looks[status].label}
              <span className="share-bar" aria-hidden>
                <span style={{ width: `${(100 * counts[status]) / (total || 1)}%` }} />
              </span>
              <strong>{counts[status].toLocaleString("en")}</strong>
            </Link>
          </li>
        ))}
      </ul>
    </Section>
  );
}
