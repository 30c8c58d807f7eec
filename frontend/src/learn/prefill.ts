import { useSearchParams } from "wouter";
import { useHistoryState } from "wouter/use-browser-location";
import type { SessionDetail } from "../api/schema";

/** The correction form's fields, by name. */
export type Prefill = Record<string, string | null | undefined>;

/** From a link's state, or from `/teach?repository=…&before=…&after=…&base=…&words=…`. */
export function usePrefill(): Prefill {
  const [query] = useSearchParams();
  return { ...Object.fromEntries(query), ...useHistoryState<Prefill | null>() };
}

/** The form as it would post this session, unless the session holds more than the form can. */
export function prefillOf({ repository_name, task }: SessionDetail): Prefill | undefined {
  if (task.kind !== "learn") return undefined;
  const { versions, words } = task.correction;
  const shared = { repository: repository_name, words };
  if (versions.from === "revisions") return { ...shared, ...versions };
  const [file, ...others] = versions.files;
  if (!file?.before || !file.after || others.length > 0) return undefined;
  const { path, before: agent, after: accepted } = file;
  return { ...shared, from: versions.from, base: versions.base, path, agent, accepted };
}
