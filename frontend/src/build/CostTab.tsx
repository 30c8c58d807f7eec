import { Coins } from "lucide-react";
import type { Usage } from "../api/schema";
import type { SessionProps } from "../sessions/SessionPage";
import { EmptyState } from "../ui/EmptyState";
import { duration, label } from "../ui/format";
import { cost, tokens, totalUsage } from "./usage";
import "../ui/Table.css";

export function CostTab({ log }: SessionProps) {
  if (log.spent.length === 0) {
    return (
      <EmptyState icon={Coins} title="Nothing spent">
        Tokens, time and cost appear here, by phase, once a model has answered.
      </EmptyState>
    );
  }
  const groups = Map.groupBy(log.spent, ({ phase, model }) => `${phase} ${model}`);
  const total = totalUsage(log.spent.map(({ usage }) => usage));
  return (
    <div className="stack">
      <div className="card">
        <table className="table" aria-label="Cost by phase">
          <thead>
            <tr>
              <th scope="col">Phase</th>
              <th scope="col">Turns</th>
              {["Input", "Cached", "Output"].map((name) => (
                <th key={name} scope="col" className="optional">
                  {name}
                </th>
              ))}
              <th scope="col">Time</th>
              <th scope="col">Cost</th>
            </tr>
          </thead>
          <tbody>
            {[...groups].map(([key, spent]) => (
              <tr key={key}>
                <th scope="row">
                  {label(spent[0]!.phase)} <span className="block muted">{spent[0]!.model}</span>
                </th>
                <Amounts usage={totalUsage(spent.map(({ usage }) => usage))} />
              </tr>
            ))}
          </tbody>
          <tfoot>
            <tr>
              <th scope="row">Total</th>
              <Amounts usage={total} />
            </tr>
          </tfoot>
        </table>
      </div>
      {total.unpriced_turns > 0 && (
        <p className="muted small">
          A model has no price. Give it one in the runner's <code>models.toml</code>.
        </p>
      )}
      {total.estimated && (
        <p className="muted small">
          ≈ marks tokens reckoned from the text, where the provider reported none.
        </p>
      )}
    </div>
  );
}

function Amounts({ usage }: { usage: Usage }) {
  return (
    <>
      <td>{usage.turns}</td>
      <td className="optional">{tokens(usage, usage.input_tokens + usage.cache_write_tokens)}</td>
      <td className="optional">{tokens(usage, usage.cache_read_tokens)}</td>
      <td className="optional">{tokens(usage, usage.output_tokens)}</td>
      <td>{duration(usage.duration_ms)}</td>
      <td>{cost(usage)}</td>
    </>
  );
}
