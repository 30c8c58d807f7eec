import { useMutation, useQuery } from "@tanstack/react-query";
import { answer, api } from "../api/client";
import { queryClient } from "../api/queries";
import type { Repository } from "../api/schema";
import { ErrorNotice } from "../ui/Notice";

const PATH = "/api/v1/repositories/{id}/reviewing";

/** A repository's setting. It is saved as it is changed. */
export function AutomaticReview({ repository: { id } }: { repository: Repository }) {
  const [queryKey, params] = [["reviewing", id], { path: { id } }];
  const setting = useQuery({ queryKey, queryFn: () => answer(api.GET(PATH, { params })) });
  const change = useMutation({
    mutationFn: (automatic: boolean) => answer(api.PUT(PATH, { params, body: { automatic } })),
    onSuccess: (saved) => queryClient.setQueryData(queryKey, saved),
  });
  return (
    <div className="stack tight">
      <label className="row">
        <input
          type="checkbox"
          disabled={!setting.data}
          checked={change.isPending ? change.variables : (setting.data?.automatic ?? false)}
          onChange={(event) => change.mutate(event.target.checked)}
        />
        Review every pull request
      </label>
      <p className="muted small">
        When it is opened and after each push, on a connected forge. Each round calls models, and
        counts against this repository's budget.
      </p>
      <ErrorNotice error={change.error ?? setting.error} />
    </div>
  );
}
