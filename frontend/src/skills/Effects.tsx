import type { Effect, EffectVerdict, Estimate, Metric, Sample } from "../api/schema";
import type { Tone } from "../ui/Badge";
import { compact, count, dollars, duration, label } from "../ui/format";
import "../ui/Table.css";
import "./Effects.css";

const AMOUNTS: Record<Metric, (amount: number) => string> = {
  success: (share) => `${Math.round(share * 100)}%`,
  tokens: compact,
  turns: compact,
  time: duration,
  cost: dollars,
};

const VERDICTS: Record<EffectVerdict, { word: string; tone: Tone }> = {
  better: { word: "Better", tone: "good" },
  worse: { word: "Worse", tone: "bad" },
  unclear: { word: "No clear change", tone: "neutral" },
  not_enough_data: { word: "Not enough data", tone: "neutral" },
};

const percent = new Intl.NumberFormat("en", {
  maximumFractionDigits: 0,
  signDisplay: "exceptZero",
});
const signed = (share: number) => percent.format(share * 100).replace("-", "−");

interface Props {
  title: string;
  effects: Effect[];
  paired?: boolean;
}

export function Effects({ title, effects, paired = false }: Props) {
  const [had, lacked] = [effects[0]!.with.runs, effects[0]!.without.runs];
  const size = paired ? count(had, "pair") : `${count(had, "run")} with it, ${lacked} without`;
  const hasResult = effects.some(({ change }) => change);
  return (
    <div className="card divided">
      <div className="line section-heading">
        <h3>{title}</h3>
        <span className="muted small">{size}</span>
      </div>
      {hasResult ? (
        <table className="table effects" aria-label={title}>
          <thead>
            <tr>
              <th scope="col">Typical</th>
              <th scope="col">With</th>
              <th scope="col">Without</th>
              <th scope="col">Change (95% interval)</th>
            </tr>
          </thead>
          <tbody>
            {effects.map(({ metric, change, verdict, ...sides }) => (
              <tr key={metric}>
                <th scope="row" className="one-line">
                  {label(metric)}
                </th>
                <Typical metric={metric} sample={sides.with} of={had} />
                <Typical metric={metric} sample={sides.without} of={lacked} />
                <td>
                  <strong className="toned block" data-tone={VERDICTS[verdict].tone}>
                    {VERDICTS[verdict].word}
                  </strong>
                  {change && <Change metric={metric} estimate={change} />}
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      ) : (
        <p className="line muted">Not enough data. It takes ten runs on each side.</p>
      )}
    </div>
  );
}

function Change({ metric, estimate }: { metric: Metric; estimate: Estimate }) {
  const [value, low, high] = [estimate.value, estimate.low, estimate.high].map(signed);
  return (
    <span className="muted">
      <span className="one-line">{`${value}${metric === "success" ? " pt" : "%"}`}</span>{" "}
      <span className="one-line">{`(${low} to ${high})`}</span>
    </span>
  );
}

/** A run whose price is not known has no cost, so a row may rest on fewer runs than its table. */
function Typical({ metric, sample, of }: { metric: Metric; sample: Sample; of: number }) {
  return (
    <td>
      {typeof sample.typical === "number" ? AMOUNTS[metric](sample.typical) : "–"}
      {sample.runs < of && <span className="block muted">{count(sample.runs, "run")}</span>}
    </td>
  );
}
