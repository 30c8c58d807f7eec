import { queryOptions } from "@tanstack/react-query";
import { answer, api } from "../api/client";

/** Makes this browser a visitor of the demo, unless it is one. */
export const visitQuery = queryOptions({
  // It is asked again whenever `me` is: when a request finds that the visit has expired.
  queryKey: ["me", "visit"],
  queryFn: () => answer(api.POST("/api/v1/visit")),
  staleTime: Infinity,
});
