import {
  infiniteQueryOptions,
  MutationCache,
  QueryCache,
  QueryClient,
  queryOptions,
} from "@tanstack/react-query";
import { answer, api, hasStatus, RequestError } from "./client";
import type { RuleStatus, SessionStatus } from "./schema";

/** Lists have no event stream, so they are read again this often while the tab is in view. */
const refetchInterval = 5000;

const paged = {
  initialPageParam: undefined as number | undefined,
  getNextPageParam: (page: { next?: number | null }) => page.next ?? undefined,
  refetchInterval,
};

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

export const metricsQuery = queryOptions({
  queryKey: ["metrics"],
  queryFn: () => answer(api.GET("/api/v1/metrics")),
  refetchInterval,
});

export const sessionsQuery = (status?: SessionStatus) =>
  infiniteQueryOptions({
    ...paged,
    queryKey: ["sessions", status],
    queryFn: ({ pageParam: cursor }) =>
      answer(api.GET("/api/v1/sessions", { params: { query: { status, cursor } } })),
    select: ({ pages }) => pages.flatMap((page) => page.sessions),
  });

export const sessionQuery = (id: string) =>
  queryOptions({
    queryKey: ["session", id],
    queryFn: () => answer(api.GET("/api/v1/sessions/{id}", { params: { path: { id } } })),
  });

export const rulesQuery = (status?: RuleStatus) =>
  infiniteQueryOptions({
    ...paged,
    queryKey: ["rules", status],
    queryFn: ({ pageParam: cursor }) =>
      answer(api.GET("/api/v1/rules", { params: { query: { status, cursor } } })),
    select: ({ pages }) => pages.flatMap((page) => page.rules),
  });

export const ruleQuery = (id: string, rule: string) =>
  queryOptions({
    queryKey: ["rule", id, rule],
    queryFn: () =>
      answer(api.GET("/api/v1/repositories/{id}/rules/{rule}", { params: { path: { id, rule } } })),
  });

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
