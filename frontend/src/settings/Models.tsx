import { useQuery } from "@tanstack/react-query";
import { Cpu } from "lucide-react";
import { runnersQuery } from "../api/queries";
import type { Runner, RunnerModel } from "../api/schema";
import { Copyable } from "../ui/Copy";
import { EmptyState } from "../ui/EmptyState";
import { label } from "../ui/format";
import { ListRow } from "../ui/List";
import { Loaded } from "../ui/Loaded";
import { Section } from "../ui/Page";

/** Each kind of session that uses the model, with its phases. */
function purposes(uses: RunnerModel[]): string {
  return [...Map.groupBy(uses, (use) => use.kind)]
    .map(
      ([kind, all]) =>
        `${label(kind)} (${all.map(({ phase }) => label(phase).toLowerCase()).join(", ")})`,
    )
    .join(", ");
}

export function Models() {
  const empty = (
    <EmptyState icon={Cpu} title="No model is configured">
      Teaching works without one. Building, routing and fresh sessions need one.
    </EmptyState>
  );
  return (
    <>
      <Loaded query={useQuery(runnersQuery)}>
        {(runners) =>
          runners.some(({ models }) => models.length)
            ? runners.map((runner) => <RunnerModels key={runner.id} runner={runner} />)
            : empty
        }
      </Loaded>
      <Section title="Choose a model">
        <div className="card padded stack">
          <p>
            Models and keys belong to the runner, and never reach this server. Set these where it
            starts, then restart it:
          </p>
          <Copyable name="variables" text="export REFLEX_MODEL=openai OPENAI_API_KEY=…" />
          <p className="muted small">
            For Anthropic, a local server, or a model for each kind and phase, use{" "}
            <code>~/.config/reflex/models.toml</code>.
          </p>
        </div>
      </Section>
    </>
  );
}

function RunnerModels({ runner }: { runner: Runner }) {
  return (
    <Section title={`On ${runner.name}`}>
      <ul className="card divided">
        {[...Map.groupBy(runner.models, (model) => model.name)].map(([name, uses]) => (
          <ListRow key={name} icon={Cpu} title={name}>
            {purposes(uses)}
          </ListRow>
        ))}
        {runner.models.length === 0 && <li className="line muted">None</li>}
      </ul>
    </Section>
  );
}
