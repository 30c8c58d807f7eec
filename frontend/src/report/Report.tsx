import { TriangleAlert } from "lucide-react";
import type { Citation, Report as Found } from "../api/schema";
import { visible } from "../code/visible";
import { Markdown } from "../ui/Markdown";
import { Notice } from "../ui/Notice";
import { OutsideLink } from "../ui/OutsideLink";
import { Prose } from "../ui/Prose";
import "./Report.css";

/** What a session that investigates ends with. */
export function Report({ report }: { report: Found }) {
  const { headline, facts, sections, gaps, citations } = report;
  return (
    <article className="report card divided" aria-label="Report">
      <div className="padded stack loose">
        <header className="stack tight">
          <h2>
            <Prose text={headline} />
          </h2>
          <dl className="row wrap small">
            {facts.map(({ label, value }, index) => (
              <div key={index}>
                <dt>{label}</dt> <dd>{value}</dd>
              </div>
            ))}
          </dl>
        </header>
        {sections.map(({ title, markdown }, index) => (
          <section key={index} className="stack tight">
            <h3>{title}</h3>
            <Markdown text={markdown} />
          </section>
        ))}
        {gaps.length > 0 && (
          <Notice tone="warn" icon={TriangleAlert}>
            <h3>Gaps</h3>
            <ul className="bullets">
              {gaps.map((gap, index) => (
                <li key={index}>
                  <Prose text={gap} />
                </li>
              ))}
            </ul>
          </Notice>
        )}
      </div>
      {citations.length > 0 && (
        <section className="citations padded stack small">
          <h3>
            Citations <span className="muted">Reflex found each quote in its source</span>
          </h3>
          <ol className="stack">
            {citations.map((citation, index) => (
              <Cited key={index} number={index + 1} {...citation} />
            ))}
          </ol>
        </section>
      )}
    </article>
  );
}

function Cited({ number, source, title, quote, url }: Citation & { number: number }) {
  return (
    <li>
      <span className="muted">[{number}]</span>
      <div className="stack tight">
        <p>
          <OutsideLink href={url}>{title}</OutsideLink> <span className="muted">· {source}</span>
        </p>
        <blockquote className="mono as-typed muted">{visible(quote)}</blockquote>
      </div>
    </li>
  );
}
