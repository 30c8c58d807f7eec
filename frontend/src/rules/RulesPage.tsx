import { useInfiniteQuery } from "@tanstack/react-query";
import { Inbox, ShieldCheck } from "lucide-react";
import { rulesQuery } from "../api/queries";
import { TeachLink } from "../learn/TeachLink";
import { Ago } from "../ui/Ago";
import { EmptyState } from "../ui/EmptyState";
import { count } from "../ui/format";
import { Facts, ListRow, PagedList, StatusFilter, useStatusFilter } from "../ui/List";
import { Page } from "../ui/Page";
import { Prose } from "../ui/Prose";
import { RULE_LOOKS } from "./status";

export function RulesPage() {
  const status = useStatusFilter(RULE_LOOKS);
  const rules = useInfiniteQuery(rulesQuery(status));
  const empty = status ? (
    <EmptyState icon={Inbox} title="Nothing here">
      No rule has this status now.
    </EmptyState>
  ) : (
    <EmptyState icon={ShieldCheck} title="No rules yet" action={<TeachLink />}>
      A rule appears here once a correction has been proved and someone has approved it.
    </EmptyState>
  );
  return (
    <Page title="Rules" lead="A rule is in force once its branch is merged.">
      <div className="stack">
        {(status || rules.data?.length !== 0) && <StatusFilter looks={RULE_LOOKS} />}
        <PagedList query={rules} empty={empty}>
          {(rule) => (
            <ListRow
              key={`${rule.repository_id}/${rule.id}`}
              href={`/rules/${rule.repository_id}/${rule.id}`}
              title={<Prose text={rule.statement} />}
              look={RULE_LOOKS[rule.status]}
            >
              <Facts>
                {rule.repository_name}
                {count(rule.eval_cases, "eval case")}
                {`approved by ${rule.approved_by}`}
                <Ago at={rule.approved_at} />
              </Facts>
            </ListRow>
          )}
        </PagedList>
      </div>
    </Page>
  );
}
