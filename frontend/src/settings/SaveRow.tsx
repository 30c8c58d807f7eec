import { useMember } from "../access/member";
import { Button } from "../ui/Button";
import { ErrorNotice } from "../ui/Notice";

interface Props {
  save: { error: Error | null; isPending: boolean; isSuccess: boolean };
  what: "this" | "these";
}

/** The end of a form that every member may read and only an admin may save. */
export function SaveRow({ save, what }: Props) {
  const isAdmin = useMember().role === "admin";
  return (
    <>
      <ErrorNotice error={save.error} />
      {isAdmin ? (
        <div className="row">
          <Button type="submit" variant="primary" busy={save.isPending}>
            Save
          </Button>
          <output className="muted">{save.isSuccess && "Saved"}</output>
        </div>
      ) : (
        <p className="muted small">An admin can change {what}.</p>
      )}
    </>
  );
}
