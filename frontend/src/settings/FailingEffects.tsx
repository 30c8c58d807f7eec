import { queryOptions, useMutation, useQuery } from "@tanstack/react-query";
import { MailWarning } from "lucide-react";
import { answer, api } from "../api/client";
import { refetchInterval } from "../api/pace";
import { queryClient } from "../api/queries";
import { Button } from "../ui/Button";
import { Facts, ListRow } from "../ui/List";
import { ErrorNotice } from "../ui/Notice";
import { Section } from "../ui/Page";

const outboxQuery = queryOptions({
  queryKey: ["outbox"],
  queryFn: () => answer(api.GET("/api/v1/outbox")),
  refetchInterval,
});

/** What the server could not send. It shows nothing while all is well. */
export function FailingEffects() {
  const { data: effects, error } = useQuery(outboxQuery);
  const retry = useMutation({
    mutationFn: (id: string) =>
      answer(api.POST("/api/v1/outbox/{id}/retry", { params: { path: { id } } })),
    onSettled: () => queryClient.invalidateQueries(outboxQuery),
  });
  if (!effects?.length) return <ErrorNotice error={error} />;
  return (
    <Section title="Not delivered">
      <ErrorNotice error={retry.error} />
      <ul className="card divided">
        {effects.map(({ id, key, error, next_attempt_at }) => (
          <ListRow
            key={id}
            icon={MailWarning}
            title={key}
            aside={<Button onClick={() => retry.mutate(id)}>Try now</Button>}
          >
            <Facts>
              <span>{error}</span>
              <span>{next_attempt_at ? "Reflex keeps trying" : "Reflex has given up"}</span>
            </Facts>
          </ListRow>
        ))}
      </ul>
    </Section>
  );
}
