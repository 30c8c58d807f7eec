import { useQuery } from "@tanstack/react-query";

export type Highlighter = typeof import("prism-react-renderer");

/** The grammars are large, so they load when code is first shown. Until then it is plain. */
export function useHighlighter(): Highlighter | undefined {
  return useQuery({
    queryKey: ["highlighter"],
    queryFn: () => import("prism-react-renderer"),
    staleTime: "static",
    gcTime: Infinity,
    structuralSharing: false,
  }).data;
}
