import { useMutation, useQuery } from "@tanstack/react-query";
import { CircleCheck, Library, RotateCw, TriangleAlert } from "lucide-react";
import { answer, api } from "../api/client";
import { quickInterval, refetchInterval } from "../api/pace";
import type { RunnerSources, SourceStatus } from "../api/schema";
import { Code } from "../code/Code";
import { KIND_LOOKS } from "../sessions/status";
import { Ago } from "../ui/Ago";
import { Badge } from "../ui/Badge";
import { Button } from "../ui/Button";
import { Facts, ListRow } from "../ui/List";
import { Loaded } from "../ui/Loaded";
import { ErrorNotice } from "../ui/Notice";
import { Section } from "../ui/Page";
import { Prose } from "../ui/Prose";

const EXAMPLE = `[sources.jira]  # reads ATLASSIAN_API_TOKEN
url = "https://acme.atlassian.net"
email = "reflex@acme.example"

[sources.datadog]  # reads DD_API_KEY and DD_APP_KEY`;

const isTesting = (runners: RunnerSources[] = []) => runners.some((it) => it.testing && it.online);

export function Sources() {
  const runners = useQuery({
    queryKey: ["sources"],
    queryFn: () => answer(api.GET("/api/v1/sources")),
    refetchInterval: ({ state }) => (isTesting(state.data) ? quickInterval() : refetchInterval()),
  });
  const test = useMutation({
    mutationFn: () => answer(api.POST("/api/v1/sources/test")),
    onSettled: () => runners.refetch(),
  });
  return (
    <>
      <div className="row wrap">
        <p className="lead muted">
          Sessions can read tickets, documents, logs and designs. Each runner tries its own
          connections when it has room for a job.
        </p>
        <Button
          icon={RotateCw}
          busy={test.isPending || isTesting(runners.data)}
          onClick={() => test.mutate()}
        >
          Test connections
        </Button>
      </div>
      <ErrorNotice error={test.error} />
      <Loaded query={runners}>
        {(all) => all.map((runner) => <OnRunner key={runner.runner_id} {...runner} />)}
      </Loaded>
      <Section title="Add a source">
        <div className="card padded stack">
          <p>
            Sources and their credentials belong to the runner, and never reach this server. List
            them in <code>~/.config/reflex/sources.toml</code> there:
          </p>
          <Code code={EXAMPLE} path="toml" />
          <p className="muted small">
            Confluence, Amplitude, Figma, folders and MCP servers are in{" "}
            <code>docs/context.md</code>.
          </p>
        </div>
      </Section>
    </>
  );
}

function OnRunner({ runner_name, online, tested_at, result }: RunnerSources) {
  const aside = (
    <Facts>
      {!online && "Offline"}
      {tested_at != null && (
        <>
          Tested <Ago at={tested_at} />
        </>
      )}
    </Facts>
  );
  return (
    <Section title={`On ${runner_name}`} aside={aside}>
      {result?.fault ? (
        <ErrorNotice error={new Error(result.fault)} />
      ) : (
        <ul className="card divided">
          {result?.sources.map((source) => (
            <Source key={source.name} {...source} />
          ))}
          {!result?.sources.length && <li className="line muted">None</li>}
        </ul>
      )}
    </Section>
  );
}

function Source({ name, service, readers, kinds, works, detail }: SourceStatus) {
  const state = works ? (
    <Badge label="Connected" tone="good" icon={CircleCheck} />
  ) : (
    <Badge label="Failing" tone="bad" icon={TriangleAlert} />
  );
  return (
    <ListRow icon={Library} title={name} aside={state}>
      <p>
        <Prose text={`${service}: ${detail}`} />
      </p>
      <Facts>
        {kinds.map((kind) => KIND_LOOKS[kind].label).join(", ") || "No kind of session gets it"}
        {readers === "guest" ? "Anyone may see it" : `From the role ${readers} up`}
      </Facts>
    </ListRow>
  );
}
