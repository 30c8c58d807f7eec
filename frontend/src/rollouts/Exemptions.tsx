import { ShieldOff } from "lucide-react";
import { useState } from "react";
import { useMember } from "../access/member";
import { answer, api } from "../api/client";
import type { Exemption, RolloutDetail } from "../api/schema";
import { Ago } from "../ui/Ago";
import { Button } from "../ui/Button";
import { Confirm } from "../ui/Confirm";
import { Field, verbatim } from "../ui/Field";
import type { FormText } from "../ui/form";
import { DAY, until } from "../ui/format";
import { Facts, ListRow } from "../ui/List";
import { Section } from "../ui/Page";
import { RemoveButton } from "../ui/RemoveButton";
import { rolloutQuery, showRollout } from "./queries";
import { governs, isOpen } from "./status";

interface Props {
  rollout: RolloutDetail;
}

export function Exemptions({ rollout }: Props) {
  const { exemptions, targets } = rollout;
  const grants = governs(useMember(), rollout) && isOpen(rollout) && targets.length > 0;
  const [isGranting, setGranting] = useState(false);
  if (exemptions.length === 0 && !grants) return null;
  return (
    <Section title="Exemptions" aside="Each takes effect, and ends, through a pull request">
      {exemptions.length > 0 && (
        <ul className="card divided">
          {exemptions.map((exemption) => (
            <Row key={exemption.id} rollout={rollout} exemption={exemption} revokes={grants} />
          ))}
        </ul>
      )}
      {grants && (
        <div>
          <Button icon={ShieldOff} onClick={() => setGranting(true)}>
            Grant an exemption
          </Button>
        </div>
      )}
      {isGranting && <Grant rollout={rollout} onClose={() => setGranting(false)} />}
    </Section>
  );
}

function Row({ rollout, exemption, revokes }: Props & { exemption: Exemption; revokes: boolean }) {
  const { repository_name, paths, ended_at, revoked_by } = exemption;
  const name = paths.length
    ? `${paths.join(", ")} in ${repository_name}`
    : `All of ${repository_name}`;
  const params = { path: { id: rollout.id, exemption: exemption.id } };
  const aside = revokes && !ended_at && (
    <RemoveButton
      verb="Revoke"
      name={`the exemption of ${name}`}
      list={rolloutQuery(rollout.id)}
      remove={() => answer(api.DELETE("/api/v1/rollouts/{id}/exemptions/{exemption}", { params }))}
    >
      The repository gets a pull request that brings the rule back there.
    </RemoveButton>
  );
  return (
    <ListRow title={name} aside={aside}>
      <p>{exemption.reason}</p>
      <Facts>
        {`Granted by ${exemption.granted_by}`}
        {ended_at ? (
          <span>
            {revoked_by ? `revoked by ${revoked_by}` : "expired"} <Ago at={ended_at} />
          </span>
        ) : (
          until(exemption.until)
        )}
      </Facts>
    </ListRow>
  );
}

function Grant({ rollout, onClose }: Props & { onClose: () => void }) {
  function act(text: FormText) {
    const body = {
      repository: text("repository"),
      paths: text.lines("paths"),
      reason: text("reason"),
      until: Date.now() + Number(text("days")) * DAY,
    };
    const params = { path: { id: rollout.id } };
    return answer(api.POST("/api/v1/rollouts/{id}/exemptions", { params, body })).then(showRollout);
  }
  return (
    <Confirm title="Grant an exemption" verb="Grant it" act={act} onClose={onClose}>
      <div className="columns">
        <Field label="Repository">
          {(control) => (
            <select {...control} name="repository">
              {rollout.targets.map(({ repository_id, repository_name }) => (
                <option key={repository_id} value={repository_id}>
                  {repository_name}
                </option>
              ))}
            </select>
          )}
        </Field>
        <Field label="Days">
          {(control) => (
            <input {...control} name="days" type="number" min={1} max={365} defaultValue={90} />
          )}
        </Field>
      </div>
      <Field label="Paths" optional hint="Globs, one a line. Empty means the whole repository.">
        {(control) => <textarea {...control} {...verbatim} name="paths" rows={2} />}
      </Field>
      <Field label="Reason">
        {(control) => <input {...control} name="reason" autoComplete="off" />}
      </Field>
    </Confirm>
  );
}
