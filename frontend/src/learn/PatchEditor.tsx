import { createPatch } from "diff";
import { FolderOpen } from "lucide-react";
import { useDeferredValue, useMemo, useState } from "react";
import { Diff } from "../code/Diff";
import { visible } from "../code/visible";
import { NoRunnerNotice } from "../sessions/SessionNotice";
import { Button } from "../ui/Button";
import { Disclosure } from "../ui/Disclosure";
import { Field, verbatim } from "../ui/Field";
import { count } from "../ui/format";
import { ErrorNotice } from "../ui/Notice";
import type { Patch } from "./usePatch";

/** With more files than this, each starts closed. */
const OPEN_FILES = 3;
const DIFF_TIMEOUT_MS = 200;

export function PatchEditor({ patch }: { patch: Patch }) {
  const { query, files } = patch;
  const [revision, setRevision] = useState(patch.revision ?? "");
  const open = () =>
    revision.trim() === patch.revision && query.isError
      ? query.refetch()
      : patch.open(revision.trim());
  const editable = files.flatMap(({ path, before, after }) =>
    typeof before === "string" ? [{ path, before, after: after! }] : [],
  );
  return (
    <>
      <Field
        label="Agent's branch"
        hint="Or a tag or commit. Reflex opens the files that it changed."
      >
        {(control) => (
          <div className="row">
            <input
              {...control}
              {...verbatim}
              value={revision}
              onChange={(event) => setRevision(event.target.value)}
              onKeyDown={(event) => {
                if (event.key !== "Enter") return;
                event.preventDefault();
                void open();
              }}
            />
            <Button icon={FolderOpen} busy={query.isFetching} onClick={open}>
              Open
            </Button>
          </div>
        )}
      </Field>
      {query.isFetching ? <NoRunnerNotice /> : <ErrorNotice error={query.error} />}
      {query.data && editable.length === 0 && (
        <p className="muted">This revision changes no text file.</p>
      )}
      {editable.map((file) => (
        <FileEditor
          key={file.path}
          {...file}
          startsOpen={editable.length <= OPEN_FILES}
          onChange={(text) => patch.edit(file.path, text)}
        />
      ))}
      {!!query.data?.omitted_files && (
        <p className="muted small">
          Not shown: {count(query.data.omitted_files, "binary or very large file")}.
        </p>
      )}
    </>
  );
}

interface FileProps {
  path: string;
  before: string;
  after: string;
  startsOpen: boolean;
  onChange: (text: string) => void;
}

function FileEditor({ path, before, after, startsOpen, onChange }: FileProps) {
  const settled = useDeferredValue(after);
  const correction = useMemo(() => {
    const patch =
      settled !== before &&
      createPatch(path, before, settled, "", "", { context: 1, timeout: DIFF_TIMEOUT_MS });
    return patch ? [{ path, patch }] : undefined;
  }, [path, before, settled]);
  const summary = (
    <>
      <span className="mono grow">{visible(path)}</span>
      {after !== before && (
        <span className="tally" data-tone="accent">
          Edited
        </span>
      )}
    </>
  );
  return (
    <Disclosure className="patch-file card" summary={summary} defaultOpen={startsOpen}>
      <textarea
        {...verbatim}
        className="editor mono"
        aria-label={path}
        wrap="off"
        value={after.replaceAll("\r\n", "\n")}
        onChange={(event) => onChange(event.target.value)}
      />
      {correction && <Diff files={correction} />}
    </Disclosure>
  );
}
