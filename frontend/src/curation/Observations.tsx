import type { Observation } from "../api/schema";
import { Prose } from "../ui/Prose";
import { adviceOn, REASON_LOOKS } from "./reasons";

/** What a survey's phase found, for its timeline. */
export function Observations({ observations }: { observations: Observation[] }) {
  if (observations.length === 0) return <p className="muted">None.</p>;
  return (
    <ul className="bullets">
      {observations.map((observation, index) => (
        <li key={index}>
          {REASON_LOOKS[observation.reason].label}: <Prose text={adviceOn(observation)} />
        </li>
      ))}
    </ul>
  );
}
