import { type ComponentProps, type ReactNode, useId } from "react";
import { Loaded } from "./Loaded";
import { Prose } from "./Prose";
import "./Page.css";

interface PageProps {
  title: string;
  lead?: ReactNode;
  action?: ReactNode;
  width?: "wide";
  /** Keeps the header in view on a wide screen. */
  pinned?: boolean;
  children: ReactNode;
}

export function Page({ title, lead, action, width, pinned, children }: PageProps) {
  return (
    <div className="page stack loose" data-width={width} data-pinned={pinned || undefined}>
      <title>{`${title} · Reflex`}</title>
      <header>
        <div className="stack tight">
          <h1>
            <Prose text={title} />
          </h1>
          {lead && <div className="muted">{lead}</div>}
        </div>
        {action}
      </header>
      {children}
    </div>
  );
}

type PendingProps = Pick<PageProps, "title" | "width"> &
  Pick<ComponentProps<typeof Loaded>, "query">;

/** Stands in for a page that is named after something that has not loaded. */
export function PendingPage({ query, ...page }: PendingProps) {
  return (
    <Page {...page}>
      <Loaded query={query}>{() => null}</Loaded>
    </Page>
  );
}

interface SectionProps {
  title: string;
  aside?: ReactNode;
  children: ReactNode;
}

export function Section({ title, aside, children }: SectionProps) {
  const id = useId();
  return (
    <section className="section stack" aria-labelledby={id}>
      <div className="section-heading">
        <h2 id={id}>{title}</h2>
        <span className="muted small">{aside}</span>
      </div>
      {children}
    </section>
  );
}
