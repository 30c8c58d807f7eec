import { FlaskConical } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { navigate } from "wouter/use-browser-location";
import { can, useMember } from "../access/member";
import { answer, api } from "../api/client";
import type { Measurement, SkillDetail, SkillPlace } from "../api/schema";
import { Button } from "../ui/Button";
import { Confirm } from "../ui/Confirm";
import { Disclosure } from "../ui/Disclosure";
import { Field } from "../ui/Field";
import type { FormText } from "../ui/form";
import { count } from "../ui/format";
import { Section } from "../ui/Page";
import { Effects } from "./Effects";
import { nameOfText } from "./Places";

export function Measurements({ skill }: { skill: SkillDetail }) {
  const member = useMember();
  const [isAsking, setAsking] = useState(false);
  const places = skill.repositories.filter((it) => can(member, "contributor", [it.repository_id]));
  const replays = places.length > 0 && ["approved", "in_force"].includes(skill.status);
  const [latest, ...earlier] = skill.measurements;
  return (
    <Section title="Does it help?" aside={latest && usageOf(skill, latest)}>
      {latest ? (
        <Designs measurement={latest} />
      ) : (
        <p className="card padded muted">Not enough data: no run has had this skill yet.</p>
      )}
      {earlier.map((measurement) => (
        <Disclosure key={measurement.digest} className="card" summary={usageOf(skill, measurement)}>
          <div className="padded stack">
            <Designs measurement={measurement} />
          </div>
        </Disclosure>
      ))}
      <div className="row wrap">
        <p className="lead muted small">
          Each interval holds the true change 95 times in 100, so one result in twenty is chance.
          The hold-out is turned on under <Link href="/memory/curation">Curation</Link>.
        </p>
        {replays && (
          <Button icon={FlaskConical} onClick={() => setAsking(true)}>
            Replay past Builds
          </Button>
        )}
      </div>
      {isAsking && <Replay id={skill.id} places={places} onClose={() => setAsking(false)} />}
    </Section>
  );
}

function usageOf(skill: SkillDetail, { digest, given, read }: Measurement): string {
  return `For ${nameOfText(skill, digest)}: given to ${count(given, "Build")}, read by ${read}`;
}

function Designs({ measurement }: { measurement: Measurement }) {
  return (
    <>
      <Effects title="Paired replays" effects={measurement.replays} paired />
      <Effects title="Random hold-out" effects={measurement.hold_out} />
    </>
  );
}

interface ReplayProps {
  id: string;
  places: SkillPlace[];
  onClose: () => void;
}

function Replay({ id, places, onClose }: ReplayProps) {
  async function act(text: FormText) {
    const body = { repository: text("repository"), pairs: Number(text("pairs")) };
    await answer(api.POST("/api/v1/skills/{id}/replays", { params: { path: { id } }, body }));
    navigate("/sessions?kind=replay");
  }
  return (
    <Confirm title="Replay past Builds" verb="Start the replays" act={act} onClose={onClose}>
      <p className="muted">
        Two new agents attempt each request, one with the skill and one without. A pair costs about
        as much as two Builds, and nothing is pushed.
      </p>
      <div className="columns">
        <Field label="Repository">
          {(control) => (
            <select {...control} name="repository">
              {places.map((place) => (
                <option key={place.repository_id} value={place.repository_id}>
                  {place.repository_name}
                </option>
              ))}
            </select>
          )}
        </Field>
        <Field label="Pairs">
          {(control) => (
            <input {...control} name="pairs" type="number" min={1} max={10} defaultValue={10} />
          )}
        </Field>
      </div>
    </Confirm>
  );
}
