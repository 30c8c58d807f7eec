import type { UseInfiniteQueryResult } from "@tanstack/react-query";
import { Children, type ReactNode } from "react";
import { Link, useLocation, useSearchParams } from "wouter";
import { Badge, type Look } from "./Badge";
import { Button } from "./Button";
import { Loaded } from "./Loaded";
import "./List.css";

interface ListProps<T> {
  query: UseInfiniteQueryResult<T[]>;
  empty: ReactNode;
  children: (item: T) => ReactNode;
}

export function PagedList<T>({ query, empty, children }: ListProps<T>) {
  const list = (items: T[]) => (
    <>
      <ul className="card divided">{items.map(children)}</ul>
      {query.hasNextPage && (
        <Button busy={query.isFetchingNextPage} onClick={() => query.fetchNextPage()}>
          Show more
        </Button>
      )}
    </>
  );
  return <Loaded query={query}>{(items) => (items.length ? list(items) : empty)}</Loaded>;
}

interface RowProps {
  href: string;
  title: ReactNode;
  look: Look;
  children: ReactNode;
}

export function ListRow({ href, title, look, children }: RowProps) {
  return (
    <li className="list-row">
      <div>
        <Link href={href}>{title}</Link>
        <div className="muted small">{children}</div>
      </div>
      <Badge {...look} />
    </li>
  );
}

/** Short facts on one line, with dots between them. */
export function Facts({ children }: { children: ReactNode }) {
  return (
    <span className="facts">
      {Children.toArray(children).map((fact, index) => (
        <span key={index}>{fact}</span>
      ))}
    </span>
  );
}

/** The `?status=` of the address, if it names one of these states. */
export function useStatusFilter<S extends string>(looks: Record<S, Look>): S | undefined {
  const status = useSearchParams()[0].get("status");
  return status && Object.hasOwn(looks, status) ? (status as S) : undefined;
}

export function StatusFilter({ looks }: { looks: Record<string, Look> }) {
  const [path] = useLocation();
  const current = useStatusFilter(looks);
  return (
    <nav className="segments" aria-label="Filter by status">
      <Link href={path} aria-current={!current}>
        All
      </Link>
      {Object.entries(looks).map(([status, { label }]) => (
        <Link key={status} href={`${path}?status=${status}`} aria-current={status === current}>
          {label}
        </Link>
      ))}
    </nav>
  );
}
