import { useInfiniteQuery } from "@tanstack/react-query";
import { SearchX, ShieldCheck } from "lucide-react";
import { rulesQuery } from "../api/queries";
import { TeachLink } from "../learn/TeachLink";
import { RepositoryFilter } from "../settings/RepositoryFilter";
import { Ago } from "../ui/Ago";
import { Badge } from "../ui/Badge";
import { EmptyState } from "../ui/EmptyState";
import { Filter, optionsOf, useChoice, useParameter } from "../ui/Filters";
import { count } from "../ui/format";
import { Facts, ListRow, PagedList } from "../ui/List";
import { Page } from "../ui/Page";
import { Prose } from "../ui/Prose";
import { MemoryTabs } from "./MemoryTabs";
import { actOf, RULE_LOOKS } from "./status";

export default function RulesPage() {
  const filters = {
    status: useChoice("status", RULE_LOOKS),
    repository: useParameter("repository")[0],
  };
  const rules = useInfiniteQuery(rulesQuery(filters));
  const empty =
    filters.status || filters.repository ? (
      <EmptyState icon={SearchX} title="No rule matches">
        Choose another status or repository.
      </EmptyState>
    ) : (
      <EmptyState icon={ShieldCheck} title="No rules yet" action={<TeachLink />}>
        A rule appears here once a correction has been proved and someone has approved it.
      </EmptyState>
    );
  const action = (
    <div className="row wrap">
      <Filter name="status" label="Status" any="Any status" options={optionsOf(RULE_LOOKS)} />
      <RepositoryFilter />
    </div>
  );
  return (
    <Page
      title="Memory"
      lead="What your repositories have learned. A rule is in force once its branch is merged."
      action={action}
    >
      <MemoryTabs />
      <div className="stack">
        <PagedList query={rules} empty={empty}>
          {(rule) => (
            <ListRow
              key={`${rule.repository_id}/${rule.id}`}
              href={`/memory/${rule.repository_id}/${rule.id}`}
              title={<Prose text={rule.statement} />}
              aside={<Badge {...RULE_LOOKS[rule.status]} />}
            >
              <Facts>
                {rule.repository_name}
                {`${count(rule.catches, "mistake")} prevented`}
                {rule.false_alarms > 0 && count(rule.false_alarms, "false alarm")}
                {`${actOf(rule).toLowerCase()} by ${rule.approved_by}`}
                <Ago at={rule.approved_at} />
              </Facts>
            </ListRow>
          )}
        </PagedList>
      </div>
    </Page>
  );
}
