import { Download, GitPullRequestArrow, Moon, Rocket } from "lucide-react";
import { useState } from "react";
import { api } from "../api/client";
import { answerOnce } from "../api/once";
import { ShareButton } from "../preview/ShareButton";
import { openSession } from "../sessions/start";
import { Button } from "../ui/Button";
import { Confirm } from "../ui/Confirm";
import { Field } from "../ui/Field";
import { ErrorNotice } from "../ui/Notice";
import { useOrder } from "./orders";
import type { StudioProps } from "./StudioSession";
import { titleOf } from "./workspace";

/** What can be done with the whole session. */
export function Actions(props: StudioProps) {
  const { session, log, steers } = props;
  const { id } = session;
  const [isHandingOver, setHandingOver] = useState(false);
  const order = useOrder(id);
  const isPrototype = session.kind === "prototype";
  const Handover = isPrototype ? Promotion : PullRequest;
  return (
    <div className="row wrap">
      <ErrorNotice error={order.error} />
      {steers && log.status === "running" && (
        <Button
          variant="quiet"
          icon={Moon}
          busy={order.isPending}
          onClick={() => order.mutate({ action: "sleep" })}
        >
          Sleep
        </Button>
      )}
      {isPrototype && props.workspace.filesSeq > 0 && (
        <a className="button" href={`/api/v1/sessions/${id}/download`} download>
          <Download />
          Download
        </a>
      )}
      {steers && <ShareButton session={id} />}
      {steers && (
        <Button
          variant="primary"
          icon={isPrototype ? Rocket : GitPullRequestArrow}
          disabled={props.workspace.applied.length === 0}
          onClick={() => setHandingOver(true)}
        >
          {isPrototype ? "Promote to Studio" : "Open a pull request"}
        </Button>
      )}
      {isHandingOver && <Handover {...props} onClose={() => setHandingOver(false)} />}
    </div>
  );
}

type HandoverProps = StudioProps & { onClose: () => void };

const handOver = (id: string, to: "pull-request" | "promote", text: string) =>
  answerOnce(`${id}/${to}`, (header) =>
    api.POST(`/api/v1/sessions/{id}/${to}`, { params: { path: { id }, header }, body: { text } }),
  ).then(openSession);

function Unfinished({ workspace }: StudioProps) {
  if ([...workspace.turns.values()].every(({ ended }) => ended)) return null;
  return (
    <p className="toned" data-tone="warn">
      A turn has not ended yet. Its edits will be left out.
    </p>
  );
}

function PullRequest({ onClose, ...props }: HandoverProps) {
  const { turns, applied } = props.workspace;
  const requests = applied.flatMap((id) => turns.get(id) ?? []);
  const lines = requests.flatMap(({ order }) =>
    order.action === "say" ? order.message.text.split("\n").filter(Boolean) : [],
  );
  return (
    <Confirm
      title="Open a pull request"
      verb="Verify and open"
      act={(text) =>
        handOver(props.session.id, "pull-request", `${text("title")}\n\n${text("description")}`)
      }
      onClose={onClose}
    >
      <p className="muted">
        A Build runs the repository's checks and a review on these files, mends what they find, and
        opens the pull request. This Studio stays as it is.
      </p>
      <Unfinished {...props} />
      <Field label="Title">
        {(control) => (
          <input {...control} name="title" defaultValue={requests[0] && titleOf(requests[0])} />
        )}
      </Field>
      <Field label="What changed, and why" optional>
        {(control) => (
          <textarea
            {...control}
            name="description"
            rows={6}
            defaultValue={lines.map((line) => `- ${line}`).join("\n")}
          />
        )}
      </Field>
    </Confirm>
  );
}

function Promotion({ onClose, ...props }: HandoverProps) {
  const { id, title, repository_name } = props.session;
  return (
    <Confirm
      title="Promote to Studio"
      verb="Start the Studio"
      act={(text) => handOver(id, "promote", text("request"))}
      onClose={onClose}
    >
      <p className="muted">
        A Studio starts {repository_name}, and its agent builds the concept from the application's
        own parts, with this prototype to go by.
      </p>
      <Unfinished {...props} />
      <Field label="Request" hint="Say where in the application it belongs.">
        {(control) => (
          <textarea
            {...control}
            name="request"
            rows={4}
            defaultValue={`Build the prototype: ${title}`}
          />
        )}
      </Field>
    </Confirm>
  );
}
