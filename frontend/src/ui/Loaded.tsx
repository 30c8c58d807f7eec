import type { UseQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { hasStatus } from "../api/client";
import { Button } from "./Button";
import { ErrorNotice } from "./Notice";
import "./Loaded.css";

interface Props<T> {
  query: Pick<UseQueryResult<T>, "data" | "error" | "isFetching"> & { refetch: () => unknown };
  children: (data: T) => ReactNode;
}

/** Shows a query's data. What has loaded stays on screen when a refresh fails. */
export function Loaded<T>({ query, children }: Props<T>) {
  if (query.data !== undefined) return children(query.data);
  if (!query.error) return <Skeleton />;
  if (hasStatus(query.error, 410)) return <ErrorNotice error={query.error} />;
  const retry = (
    <Button busy={query.isFetching} onClick={() => query.refetch()}>
      Try again
    </Button>
  );
  return <ErrorNotice error={query.error} action={retry} />;
}

export function Skeleton() {
  return (
    <output className="skeleton card padded stack" aria-label="Loading">
      <span />
      <span />
      <span />
    </output>
  );
}
