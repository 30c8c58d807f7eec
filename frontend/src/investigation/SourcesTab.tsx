import { Library } from "lucide-react";
import type { FetchedItem } from "../api/schema";
import { callsOf, type Log } from "../sessions/log";
import type { SessionProps } from "../sessions/SessionPage";
import { EmptyState } from "../ui/EmptyState";
import { OutsideLink } from "../ui/OutsideLink";
import { Section } from "../ui/Page";

type Fetched = FetchedItem & { source: string };

/** Each thing that the session has fetched, once. */
export function fetchedBy(log: Log): Fetched[] {
  const all = callsOf(log).flatMap(({ body: { fetched } }) =>
    fetched ? fetched.items.map((item) => ({ ...item, source: fetched.source })) : [],
  );
  return [...new Map(all.map((item) => [JSON.stringify(item), item])).values()];
}

export function SourcesTab({ log }: SessionProps) {
  const bySource = Map.groupBy(fetchedBy(log), (item) => item.source);
  if (bySource.size === 0) {
    return (
      <EmptyState icon={Library} title="Nothing was fetched">
        Tickets, documents and logs that the session reads are listed here.
      </EmptyState>
    );
  }
  return [...bySource].map(([source, items]) => (
    <Section key={source} title={source}>
      <ul className="card divided small">
        {items.map(({ title, url }, index) => (
          <li key={index} className="line">
            <OutsideLink href={url}>{title}</OutsideLink>
          </li>
        ))}
      </ul>
    </Section>
  ));
}
