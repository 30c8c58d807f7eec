import { GitBranch, GitPullRequestDraft } from "lucide-react";
import type { ReactNode } from "react";
import type { Delivery as Delivered } from "../api/schema";
import { Badge, type Look } from "../ui/Badge";
import { Disclosure } from "../ui/Disclosure";
import { shortHash } from "../ui/format";
import { Markdown } from "../ui/Markdown";
import { Prose } from "../ui/Prose";
import "./Delivery.css";

const READY: Look = { label: "Ready for review", tone: "good", icon: GitBranch };
const DRAFT: Look = { label: "Draft", tone: "warn", icon: GitPullRequestDraft };

export function Delivery({ delivery }: { delivery: Delivered }) {
  const { title, branch, commit, repository, draft_reasons, concerns } = delivery;
  return (
    <article className="delivery card divided" aria-label={`Branch of ${repository}`}>
      <div className="padded stack tight">
        <div className="row wrap">
          <h2>
            <Prose text={title} />
          </h2>
          <Badge {...(draft_reasons.length ? DRAFT : READY)} />
        </div>
        <p className="muted small">
          <code>{branch}</code> at <code>{shortHash(commit)}</code> in {repository}
        </p>
      </div>
      <Points points={draft_reasons}>Why it is a draft</Points>
      <Points points={concerns}>Needs your judgment</Points>
      <Disclosure summary="Description for the pull request">
        <Markdown text={delivery.description} />
      </Disclosure>
    </article>
  );
}

function Points({ points, children }: { points: string[]; children: ReactNode }) {
  if (points.length === 0) return null;
  return (
    <div className="padded stack tight">
      <h3 className="small">{children}</h3>
      <ul className="bullets">
        {points.map((point, index) => (
          <li key={index}>
            <Prose text={point} />
          </li>
        ))}
      </ul>
    </div>
  );
}
