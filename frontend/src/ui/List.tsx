import type { UseInfiniteQueryResult } from "@tanstack/react-query";
import type { LucideIcon } from "lucide-react";
import { Children, type ReactNode } from "react";
import { Link } from "wouter";
import { Button } from "./Button";
import { Loaded } from "./Loaded";
import "./List.css";

interface ListProps<T> {
  query: UseInfiniteQueryResult<T[]>;
  empty: ReactNode;
  children: (item: T, index: number) => ReactNode;
}

export function PagedList<T>({ query, empty, children }: ListProps<T>) {
  const list = (items: T[]) => (
    <>
      <ul className="card divided">{items.map(children)}</ul>
      <ShowMore query={query} />
    </>
  );
  return <Loaded query={query}>{(items) => (items.length ? list(items) : empty)}</Loaded>;
}

export function ShowMore({ query }: { query: UseInfiniteQueryResult }) {
  if (!query.hasNextPage) return null;
  return (
    <Button busy={query.isFetchingNextPage} onClick={() => query.fetchNextPage()}>
      Show more
    </Button>
  );
}

interface RowProps {
  /** With it, the whole row is a link. */
  href?: string;
  icon?: LucideIcon;
  title: ReactNode;
  aside?: ReactNode;
  children?: ReactNode;
}

export function ListRow({ href, icon: Icon, title, aside, children }: RowProps) {
  return (
    <li className="list-row">
      {Icon && <Icon />}
      <div className="list-text">
        {href ? <Link href={href}>{title}</Link> : <strong>{title}</strong>}
        <div className="muted small">{children}</div>
      </div>
      {aside && <div className="list-aside row">{aside}</div>}
    </li>
  );
}

/** Moves the keyboard's focus to the next or the previous row of the page's lists. */
export function focusRow(step: 1 | -1): void {
  const links = [...document.querySelectorAll<HTMLElement>(".list-text > a")];
  const current = links.indexOf(document.activeElement as HTMLElement);
  links[current < 0 ? 0 : current + step]?.focus();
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
