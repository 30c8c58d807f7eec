import { BookOpen, Check, MessageCircleQuestion, ShieldCheck, Signpost, X } from "lucide-react";
import { type ReactNode, useMemo } from "react";
import { Link } from "wouter";
import type { Message, PhaseReport, Proposal } from "../api/schema";
import { Picture } from "../message/Picture";
import { Shot } from "../message/Shot";
import type { Entry } from "../sessions/log";
import type { SessionProps } from "../sessions/SessionPage";
import { KIND_LOOKS, SESSION_LOOKS } from "../sessions/status";
import { EvidenceItem } from "../timeline/Evidence";
import { STEP_LOOKS } from "../timeline/steps";
import { Ago } from "../ui/Ago";
import { Avatar } from "../ui/Avatar";
import { type Look, Mark } from "../ui/Badge";
import { Disclosure } from "../ui/Disclosure";
import { count, label } from "../ui/format";
import { Markdown } from "../ui/Markdown";
import { Notice } from "../ui/Notice";
import { Prose } from "../ui/Prose";
import { VirtualList } from "../ui/VirtualList";
import { CallRow } from "./CallRow";
import { PlanReview } from "./PlanReview";
import { storyOf } from "./story";
import "./Conversation.css";

const HEIGHTS: Partial<Record<Entry["body"]["type"], number>> = { call: 28, screenshot: 200 };
const heightOf = ({ body }: Entry) =>
  body.type === "agent_said" ? 42 + body.text.length / 5 : (HEIGHTS[body.type] ?? 60);
const keyOf = (entry: Entry) => entry.seq;

/** What was asked, said and done, in order. */
export function Conversation({ session, log }: SessionProps) {
  const entries = useMemo(() => storyOf(session, log.entries), [session, log.entries]);
  return (
    <VirtualList className="conversation" items={entries} heightOf={heightOf} keyOf={keyOf}>
      {(entry) => (
        <div className="entry" data-type={entry.body.type}>
          <Told entry={entry} session={session} log={log} />
        </div>
      )}
    </VirtualList>
  );
}

function Told({ entry, session, log }: SessionProps & { entry: Entry }): NonNullable<ReactNode> {
  const { body } = entry;
  switch (body.type) {
    case "person_said":
      return <PersonSaid {...body} at={entry.at} />;
    case "agent_said":
      return <Markdown text={body.text} />;
    case "screenshot":
      return <Shot {...body} />;
    case "call":
      return <CallRow entry={{ ...entry, body }} log={log} />;
    case "phase_finished":
      return <PhaseResult report={body} />;
    case "phase_progress":
      return (
        <p className="muted small">
          <Prose text={body.message} />
        </p>
      );
    case "approval_requested": {
      const isOpen = log.status === "waiting" && log.proposalSeq === entry.seq;
      if (isOpen && body.proposal.kind === "plan")
        return <PlanReview session={session} log={log} plan={body.proposal.plan} />;
      return <Proposed proposal={body.proposal} />;
    }
    case "decided": {
      const { decision, by } = body;
      if (decision.verdict === "reject")
        return (
          <Happened
            look={{ label: "Rejected", tone: "neutral", icon: X }}
            text={`${by} rejected the plan`}
          />
        );
      const text = `${by} ${decision.plan ? "edited and approved" : "approved"} the plan`;
      return <Happened look={{ label: "Approved", tone: "good", icon: Check }} text={text} />;
    }
    case "routed": {
      const text = `Continues as a ${KIND_LOOKS[body.kind].label} session`;
      return <Happened look={{ label: "Routed", tone: "neutral", icon: Signpost }} text={text} />;
    }
    case "prevented": {
      const text = `The learned rules prevented ${count(body.breaches.length, "mistake")} in ${body.repository}`;
      return (
        <Happened look={{ label: "Prevented", tone: "accent", icon: ShieldCheck }} text={text} />
      );
    }
    case "skill_proposed": {
      const waiting = new URLSearchParams({ repository: body.repository });
      const library = (
        <Link className="button" href={`/memory/skills?${waiting}`}>
          See the skills
        </Link>
      );
      return (
        <Notice tone="accent" icon={BookOpen} action={library}>
          The agent proposes the skill <code>{body.skill.name}</code>. No agent sees it unless a
          maintainer approves it.
        </Notice>
      );
    }
    case "status_changed": {
      const look = SESSION_LOOKS[body.status];
      if (look.tone !== "bad") return <Happened look={look} text={body.message ?? ""} />;
      return (
        <Notice tone="bad" icon={look.icon}>
          <Prose text={body.message ?? ""} />
        </Notice>
      );
    }
  }
}

function PersonSaid({ message, by, at }: { message: Message; by: string; at: number }) {
  return (
    <div className="person-said card stack tight">
      <div className="row small">
        <Avatar name={by} />
        <strong>{by}</strong>
        <span className="muted">
          <Ago at={at} />
        </span>
      </div>
      <p className="as-typed">
        <Prose text={message.text} />
      </p>
      {!!message.images?.length && (
        <div className="row wrap">
          {message.images.map((image, index) => (
            <Picture key={index} image={image} name={`image ${index + 1}`} />
          ))}
        </div>
      )}
    </div>
  );
}

function Happened({ look, title, text }: { look: Look; title?: string; text: string }) {
  return (
    <p className="happened small">
      <Mark {...look} />
      <span className="muted">
        {title && <strong>{title} </strong>}
        <Prose text={text} />
      </span>
    </p>
  );
}

function PhaseResult({ report }: { report: PhaseReport }) {
  // The counts of tests are in the tab of the checks.
  const evidence = report.evidence.filter(({ kind }) => kind !== "tests");
  return (
    <div className="stack tight">
      <Happened
        look={STEP_LOOKS[report.outcome]}
        title={label(report.phase)}
        text={report.summary}
      />
      {evidence.map((item, index) => (
        <EvidenceItem key={index} item={item} />
      ))}
    </div>
  );
}

function Proposed({ proposal }: { proposal: Proposal }) {
  if (proposal.kind === "question") {
    return (
      <Notice tone="warn" icon={MessageCircleQuestion}>
        <Markdown text={proposal.question} />
      </Notice>
    );
  }
  return (
    proposal.kind === "plan" && (
      <Disclosure className="plan card small" summary="The plan as proposed">
        <Markdown text={proposal.plan} />
      </Disclosure>
    )
  );
}
