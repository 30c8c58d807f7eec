import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { useMember } from "../access/member";
import { answer, api } from "../api/client";
import { queryClient } from "../api/queries";
import type { Role, RolloutPolicy } from "../api/schema";
import { Button } from "../ui/Button";
import { Confirm } from "../ui/Confirm";
import { Field } from "../ui/Field";
import type { FormText } from "../ui/form";
import { Loaded } from "../ui/Loaded";
import { Section } from "../ui/Page";
import { policyQuery } from "./queries";
import { describePolicy } from "./status";

export function Policy() {
  const isAdmin = useMember().role === "admin";
  const [isEditing, setEditing] = useState(false);
  return (
    <Section title="Approval policy">
      <Loaded query={useQuery(policyQuery)}>
        {(policy) => (
          <div className="card padded row wrap">
            <p className="lead">
              It takes <strong>{describePolicy(policy)}</strong> to let a rule warn, and as many to
              let it block. Its authors never count.
            </p>
            {isAdmin && <Button onClick={() => setEditing(true)}>Change the policy</Button>}
            {isEditing && <PolicyForm policy={policy} onClose={() => setEditing(false)} />}
          </div>
        )}
      </Loaded>
    </Section>
  );
}

async function save(text: FormText) {
  const body = { approvals: Number(text("approvals")), role: text("role") as Role };
  queryClient.setQueryData(
    policyQuery.queryKey,
    await answer(api.PUT("/api/v1/rollout-policy", { body })),
  );
}

function PolicyForm({ policy, onClose }: { policy: RolloutPolicy; onClose: () => void }) {
  return (
    <Confirm title="Approval policy" verb="Save" act={save} onClose={onClose}>
      <p className="muted">It holds from the next approval, in rollouts that are under way too.</p>
      <Field label="Approvals">
        {(control) => (
          <input
            {...control}
            name="approvals"
            type="number"
            min={1}
            max={10}
            defaultValue={policy.approvals}
          />
        )}
      </Field>
      <Field label="From" hint="They also grant exemptions, and end rollouts.">
        {(control) => (
          <select {...control} name="role" defaultValue={policy.role}>
            <option value="maintainer">Organization-wide maintainers, and admins</option>
            <option value="admin">Admins</option>
          </select>
        )}
      </Field>
    </Confirm>
  );
}
