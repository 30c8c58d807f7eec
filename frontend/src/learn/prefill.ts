import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { useSearchParams } from "wouter";
import { useHistoryState } from "wouter/use-browser-location";
import { siteQuery } from "../api/queries";
import type { SessionDetail } from "../api/schema";
import { useDraft } from "../ui/useDraft";

/** The correction form's fields, by name. */
type Prefill = Record<string, string | null | undefined>;

/** From a link's state, or from `/teach?repository=…&before=…&after=…&base=…&words=…`. */
function useGiven(): Prefill {
  const [query] = useSearchParams();
  return { ...Object.fromEntries(query), ...useHistoryState<Prefill | null>() };
}

/**
 * What the form starts with: what was typed before a reload, else what a link gave, else the demo's
 * own revisions.
 */
export function usePrefill() {
  // The form itself changes the address later.
  const [given] = useState(useGiven());
  const demo = useQuery(siteQuery).data?.demo?.correction.versions;
  const suggested: Prefill =
    demo?.from === "revisions" ? { before: demo.before, after: demo.after } : {};
  const { from: _way, repository: _repository, before: _branch, ...subject } = given;
  const [typed, setTyped] = useDraft<Prefill>(`teach/${JSON.stringify(subject)}`, {});
  const [fields] = useState<Prefill>({ ...suggested, ...given, ...typed });
  return {
    fields,
    suggested,
    keep: (name: string, text: string) => setTyped({ ...typed, [name]: text }),
    forget: () => setTyped({}),
  };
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
