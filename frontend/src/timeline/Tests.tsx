import type { TestCounts } from "../api/schema";
import { Code } from "../code/Code";
import type { EvidenceOf } from "../sessions/log";
import { count, duration } from "../ui/format";
import { onDemand } from "../ui/onDemand";
import "./Tests.css";

const Renamed = onDemand(() => import("./Renamed"), null);

const VERBS = { renamed: "renamed", rewritten: "rewrote", removed: "removed" };

export function Tests({ tests }: { tests: EvidenceOf<"tests"> }) {
  const { broken, flaky, changed } = tests;
  return (
    <div className="stack">
      <table className="test-counts">
        <thead>
          <tr>
            {["Version", "Passed", "Failed", "Skipped", "Time"].map((name) => (
              <th key={name} scope="col">
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          <Counts name="Before" counts={tests.before} />
          <Counts name="After" counts={tests.after} />
        </tbody>
      </table>
      {broken.map(({ name, detail }) => (
        <Code key={name} tone="bad" caption={`Broken: ${name}`} code={detail} />
      ))}
      {[...Map.groupBy(changed, (test) => test.change)].map(([change, group]) => (
        <div key={change} className="changed-tests stack tight">
          <h3>
            The correction {VERBS[change]} {count(group.length, "test")}
          </h3>
          <ul className="mono">
            {group.map(({ name, renamed_to }) => (
              <li key={name}>{renamed_to ? <Renamed from={name} to={renamed_to} /> : name}</li>
            ))}
          </ul>
        </div>
      ))}
      {flaky.length > 0 && (
        <Code tone="warn" caption="Failed once, then passed" code={flaky.join("\n")} />
      )}
      <Code path="sh" caption={`Run in ${tests.isolation}`} code={tests.commands.join("\n")} />
    </div>
  );
}

function Counts({ name, counts }: { name: string; counts: TestCounts }) {
  return (
    <tr>
      <th scope="row">{name}</th>
      <td>{counts.passed}</td>
      <td className="toned" data-tone={counts.failed ? "bad" : "neutral"}>
        {counts.failed}
      </td>
      <td className="muted">{counts.skipped}</td>
      <td className="muted">{counts.cached ? "cached" : duration(counts.duration_ms)}</td>
    </tr>
  );
}
