import { useInfiniteQuery } from "@tanstack/react-query";
import { ShieldCheck } from "lucide-react";
import { rulesQuery } from "../api/queries";
import { TeachLink } from "../learn/TeachLink";
import { Ago } from "../ui/Ago";
import { Badge } from "../ui/Badge";
import { EmptyState } from "../ui/EmptyState";
import { count } from "../ui/format";
import { Facts, ListRow, PagedList } from "../ui/List";
import { Prose } from "../ui/Prose";
import { MemoryPage } from "./MemoryPage";
import { actOf, RULE_LOOKS } from "./status";
import { useStatusFilters } from "./useStatusFilters";

export default function RulesPage() {
  const { filters, controls, noMatch } = useStatusFilters("rule", RULE_LOOKS);
  const rules = useInfiniteQuery(rulesQuery(filters));
  const empty = noMatch || (
    <EmptyState icon={ShieldCheck} title="No rules yet" action={<TeachLink />}>
      A rule appears here once a correction has been proved and someone has approved it.
    </EmptyState>
  );

  return (
    <MemoryPage
      lead="What your repositories have learned. A rule is in force once its branch is merged."
      controls={controls}
    >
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
    </MemoryPage>
  );
}
