import {
  infiniteQueryOptions,
  keepPreviousData,
  MutationCache,
  QueryCache,
  QueryClient,
  queryOptions,
} from "@tanstack/react-query";
import { answer, api, hasStatus, RequestError } from "./client";
import { refetchInterval } from "./pace";
import type { operations } from "./schema";

/** The query string that an operation takes. */
export type Filters<Name extends keyof operations> = NonNullable<
  operations[Name]["parameters"]["query"]
>;

export const paged = {
  initialPageParam: undefined as number | undefined,
  getNextPageParam: (page: { next?: number | null }) => page.next ?? undefined,
  refetchInterval,
};

export const siteQuery = queryOptions({
  queryKey: ["site"],
  queryFn: () => answer(api.GET("/api/v1/site")),
  staleTime: "static",
});

/** The member who is signed in, or `null`. */
export const meQuery = queryOptions({
  queryKey: ["me"],
  queryFn: () =>
    answer(api.GET("/api/v1/me")).catch((error) => {
      if (hasStatus(error, 401)) return null;
      throw error;
    }),
});

export const repositoriesQuery = queryOptions({
  queryKey: ["repositories"],
  queryFn: () => answer(api.GET("/api/v1/repositories")),
});

export const runnersQuery = queryOptions({
  queryKey: ["runners"],
  queryFn: () => answer(api.GET("/api/v1/runners")),
  refetchInterval,
});

export const membersQuery = queryOptions({
  queryKey: ["members"],
  queryFn: () => answer(api.GET("/api/v1/members")),
});

export const tokensQuery = queryOptions({
  queryKey: ["tokens"],
  queryFn: () => answer(api.GET("/api/v1/tokens")),
});

export const budgetsQuery = queryOptions({
  queryKey: ["budgets"],
  queryFn: () => answer(api.GET("/api/v1/budgets")),
});

export const metricsQuery = queryOptions({
  queryKey: ["metrics"],
  queryFn: () => answer(api.GET("/api/v1/metrics")),
  refetchInterval,
});

export const trendsQuery = (query: Filters<"getTrends">) =>
  queryOptions({
    queryKey: ["trends", query],
    queryFn: () => answer(api.GET("/api/v1/metrics/trends", { params: { query } })),
    placeholderData: keepPreviousData,
  });

export const sessionsQuery = (filters: Filters<"listSessions">) =>
  infiniteQueryOptions({
    ...paged,
    queryKey: ["sessions", filters],
    queryFn: ({ pageParam: cursor }) =>
      answer(api.GET("/api/v1/sessions", { params: { query: { ...filters, cursor } } })),
    select: ({ pages }) => pages.flatMap((page) => page.sessions),
    placeholderData: keepPreviousData,
  });

export const inboxQuery = sessionsQuery({ waits_for_me: true });

export const sessionQuery = (id: string) =>
  queryOptions({
    queryKey: ["session", id],
    queryFn: () => answer(api.GET("/api/v1/sessions/{id}", { params: { path: { id } } })),
  });

export const rulesQuery = (filters: Filters<"listRules">) =>
  infiniteQueryOptions({
    ...paged,
    queryKey: ["rules", filters],
    queryFn: ({ pageParam: cursor }) =>
      answer(api.GET("/api/v1/rules", { params: { query: { ...filters, cursor } } })),
    select: ({ pages }) => pages.flatMap((page) => page.rules),
    placeholderData: keepPreviousData,
  });

export const ruleQuery = (id: string, rule: string) =>
  queryOptions({
    queryKey: ["rule", id, rule],
    queryFn: () =>
      answer(api.GET("/api/v1/repositories/{id}/rules/{rule}", { params: { path: { id, rule } } })),
  });

export const catchesQuery = (filters: Filters<"listCatches">) =>
  infiniteQueryOptions({
    ...paged,
    queryKey: ["catches", filters],
    queryFn: ({ pageParam: cursor }) =>
      answer(api.GET("/api/v1/catches", { params: { query: { ...filters, cursor } } })),
    select: ({ pages }) => pages.flatMap((page) => page.catches),
  });

export const deliveriesQuery = (filters: Filters<"listDeliveries">) =>
  infiniteQueryOptions({
    ...paged,
    queryKey: ["deliveries", filters],
    queryFn: ({ pageParam: cursor }) =>
      answer(api.GET("/api/v1/deliveries", { params: { query: { ...filters, cursor } } })),
    select: ({ pages }) => pages.flatMap((page) => page.deliveries),
  });

export const spendingQuery = (filters: Filters<"listSpending">) =>
  infiniteQueryOptions({
    ...paged,
    queryKey: ["spending", filters],
    queryFn: ({ pageParam: cursor }) =>
      answer(api.GET("/api/v1/spending", { params: { query: { ...filters, cursor } } })),
    select: ({ pages }) => pages.flatMap((page) => page.spending),
  });

/** Reads a session again, and the lists that it may be in. */
export function refreshSession(id: string): void {
  void queryClient.invalidateQueries(sessionQuery(id));
  void queryClient.invalidateQueries({ queryKey: ["sessions"] });
}

function noticeSignOut(error: Error): void {
  if (hasStatus(error, 401)) void queryClient.invalidateQueries(meQuery);
}

function isTransient(error: Error): boolean {
  return error instanceof RequestError && (error.status ?? 500) >= 500;
}

export const queryClient = new QueryClient({
  queryCache: new QueryCache({ onError: noticeSignOut }),
  mutationCache: new MutationCache({ onError: noticeSignOut }),
  // The server is often on this machine, where the browser's "offline" means nothing.
  defaultOptions: {
    queries: {
      networkMode: "always",
      retry: (failures, error) => failures < 1 && isTransient(error),
    },
    mutations: { networkMode: "always" },
  },
});
