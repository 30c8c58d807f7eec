import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import "./Shares.css";

interface Share {
  name: ReactNode;
  amount: number;
  /** The amount in words, if it is no plain count. */
  shown?: string;
  href: string;
}

const FIRST_ROWS = 6;

/** The parts of a whole, each a link to what it counts. */
export function Shares({ title, rows }: { title: string; rows: Share[] }) {
  const [showsAll, setShowsAll] = useState(false);
  const largest = Math.max(...rows.map((row) => row.amount)) || 1;
  return (
    <div className="shares card small">
      <h3>{title}</h3>
      <ul>
        {rows.slice(0, showsAll ? undefined : FIRST_ROWS).map(({ name, amount, shown, href }) => (
          <li key={href}>
            <Link href={href}>
              <span className="share-bar" style={{ width: `${(100 * amount) / largest}%` }} />
              <span className="one-line grow">{name}</span>{" "}
              <strong>{shown ?? amount.toLocaleString("en")}</strong>
            </Link>
          </li>
        ))}
      </ul>
      {rows.length > FIRST_ROWS && (
        <button type="button" className="link" onClick={() => setShowsAll(!showsAll)}>
          {showsAll ? "Show fewer" : `Show ${rows.length - FIRST_ROWS} more`}
        </button>
      )}
    </div>
  );
}
