import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { FileCode } from "lucide-react";
import { useState } from "react";
import { NeedsContributor } from "../access/Needs";
import { answer, api } from "../api/client";
import type { StudioFiles } from "../api/schema";
import { Code } from "../code/Code";
import { visible } from "../code/visible";
import { EmptyState } from "../ui/EmptyState";
import { count } from "../ui/format";
import { Loaded, Skeleton } from "../ui/Loaded";
import { ErrorNotice } from "../ui/Notice";
import { useOrder } from "./orders";
import { Scrolling } from "./Scrolling";
import type { StudioProps } from "./StudioSession";
import "./CodeTab.css";

const LISTED = 300;
const UNFOLDED_LINES = 2000;

export function CodeTab(props: StudioProps) {
  const { id } = props.session;
  const files = useQuery({
    queryKey: ["files", id, props.workspace.filesSeq],
    queryFn: () => answer(api.GET("/api/v1/sessions/{id}/files", { params: { path: { id } } })),
    placeholderData: keepPreviousData,
    staleTime: "static",
    gcTime: 0,
  });
  return <Loaded query={files}>{(loaded) => <Browser {...props} files={loaded} />}</Loaded>;
}

function Browser({ session, log, steers, files }: StudioProps & { files: StudioFiles }) {
  const changed = log.diffs.values().next().value ?? new Map();
  const [words, setWords] = useState("");
  const [chosen, choose] = useState<string>();
  const open = useOrder(session.id);
  const matching = files.paths
    .filter((path) => path.toLowerCase().includes(words.trim().toLowerCase()))
    .toSorted((a, b) => Number(changed.has(b)) - Number(changed.has(a)));
  const unlisted = Math.max(matching.length - LISTED, 0) + files.unlisted;
  const isAtHand = (path: string) => Object.hasOwn(files.texts, path);
  const shown = chosen && files.paths.includes(chosen) ? chosen : matching.find(isAtHand);

  function show(path: string) {
    choose(path);
    if (steers && !isAtHand(path)) open.mutate({ action: "open", path });
  }

  function content() {
    if (!shown)
      return (
        <EmptyState icon={FileCode} title="Choose a file">
          Those that have been changed come first.
        </EmptyState>
      );
    if (!isAtHand(shown))
      return steers ? (
        !open.error && <Skeleton />
      ) : (
        <NeedsContributor to="open an unchanged file" />
      );
    const text = files.texts[shown];
    if (typeof text !== "string") return <p className="muted">It is not text, or too large.</p>;
    return <Code key={shown} code={text} path={shown} foldAfter={UNFOLDED_LINES} />;
  }

  return (
    <div className="code-tab">
      <nav className="small" aria-label="Files">
        <input
          type="search"
          aria-label="Find a file"
          placeholder="Find a file"
          value={words}
          onChange={({ target }) => setWords(target.value)}
        />
        {matching.slice(0, LISTED).map((path) => (
          <button
            key={path}
            type="button"
            className="row"
            aria-pressed={path === shown}
            title={path}
            onClick={() => show(path)}
          >
            <span className="one-line grow">{visible(path)}</span>
            {changed.has(path) && (
              <span className="tally" data-tone="accent">
                Changed
              </span>
            )}
          </button>
        ))}
        {unlisted > 0 && <p className="muted">{count(unlisted, "more file")}</p>}
      </nav>
      <Scrolling label={shown ?? "File"}>
        <ErrorNotice error={open.error} />
        {content()}
      </Scrolling>
    </div>
  );
}
