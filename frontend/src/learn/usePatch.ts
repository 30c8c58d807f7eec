import { skipToken, useQuery } from "@tanstack/react-query";
import { answer, api } from "../api/client";
import type { Versions } from "../api/schema";
import { follow } from "../sessions/follow";
import { applyEvents, emptyLog, type EvidenceOf, findEvidence } from "../sessions/log";
import { SESSION_LOOKS } from "../sessions/status";
import { useParameter } from "../ui/Filters";
import { useDraft } from "../ui/useDraft";

/** Has a runner read the files that a revision changed. The server has no git of its own. */
async function readFiles(repository: string, revision: string, signal: AbortSignal) {
  const { id } = await answer(
    api.POST("/api/v1/sessions", { body: { repository, task: { kind: "read", revision } } }),
  );
  const done = new AbortController();
  let log = emptyLog();
  return new Promise<EvidenceOf<"files">>((resolve, reject) => {
    const listener: Parameters<typeof follow>[1] = {
      onEvents(events) {
        log = applyEvents(log, events);
        const files = findEvidence(log, "files");
        if (files) resolve(files);
        else if (SESSION_LOOKS[log.status].final)
          reject(new Error(log.message ?? "The files could not be read."));
      },
    };
    follow(id, listener, AbortSignal.any([signal, done.signal]));
  }).finally(() => done.abort());
}

/** A browser's text box turns every line end into LF. This gives a file its own back. */
function withLineEndsOf(original: string, edited: string): string {
  return original.includes("\r\n") ? edited.replace(/\r?\n/g, "\r\n") : edited;
}

export type Patch = ReturnType<typeof usePatch>;

/** An agent's patch and a person's edits to it. Both outlive a reload. */
export function usePatch(repository: string, suggested?: string) {
  const [revision = suggested, open] = useParameter("before");
  const isWanted = useParameter("from")[0] === "edit";
  const query = useQuery({
    queryKey: ["patch", repository, revision],
    queryFn:
      revision && isWanted ? ({ signal }) => readFiles(repository, revision, signal) : skipToken,
    staleTime: "static",
    // A branch moves, so a later visit reads it again.
    gcTime: 0,
  });
  const [drafts, setDrafts] = useDraft<Record<string, string>>("patch", {});
  const keyOf = (path: string) => `${query.data?.commit}/${path}`;
  const files = (query.data?.files ?? []).map(({ path, text }) => ({
    path,
    before: text,
    after: drafts[keyOf(path)] ?? text,
  }));

  return {
    revision,
    query,
    files,
    open,
    edit(path: string, text: string) {
      const original = files.find((file) => file.path === path)?.before ?? "";
      setDrafts({ ...drafts, [keyOf(path)]: withLineEndsOf(original, text) });
    },
    versions(): Versions {
      if (!query.data) throw new Error("Open the agent's patch first.");
      if (files.every(({ before, after }) => before === after))
        throw new Error("Nothing is corrected yet. Edit the agent's code first.");
      return { from: "files", base: query.data.base ?? query.data.commit, files };
    },
  };
}
