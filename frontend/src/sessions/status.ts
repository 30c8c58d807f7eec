import {
  Ban,
  BookOpen,
  Bug,
  CircleCheck,
  CircleDot,
  CircleSlash,
  Clock,
  Columns2,
  FileText,
  FlaskConical,
  GitPullRequestDraft,
  GraduationCap,
  Hammer,
  Lightbulb,
  LoaderCircle,
  type LucideIcon,
  Megaphone,
  MessageCircleQuestion,
  Moon,
  Palette,
  Pencil,
  Repeat,
  ScanSearch,
  Shapes,
  ShieldCheck,
  ShieldX,
  Signpost,
  Stethoscope,
  Sun,
  Telescope,
  TriangleAlert,
} from "lucide-react";
import type { ProposalKind, SessionKind, SessionStatus } from "../api/schema";
import type { Look } from "../ui/Badge";

export const SESSION_LOOKS: Record<SessionStatus, Look & { final: boolean }> = {
  waiting: { label: "Waiting", tone: "warn", icon: CircleDot, final: false },
  queued: { label: "Queued", tone: "neutral", icon: Clock, final: false },
  running: { label: "Running", tone: "accent", icon: LoaderCircle, final: false },
  completed: { label: "Completed", tone: "good", icon: CircleCheck, final: true },
  refused: { label: "Refused", tone: "bad", icon: ShieldX, final: true },
  rejected: { label: "Rejected", tone: "neutral", icon: Ban, final: true },
  cancelled: { label: "Cancelled", tone: "neutral", icon: CircleSlash, final: true },
  failed: { label: "Failed", tone: "bad", icon: TriangleAlert, final: true },
};

export const KIND_LOOKS: Record<SessionKind, { label: string; icon: LucideIcon }> = {
  build: { label: "Build", icon: Hammer },
  triage: { label: "Triage", icon: Stethoscope },
  insights: { label: "Insights", icon: Lightbulb },
  qa: { label: "QA", icon: Bug },
  coverage: { label: "Coverage", icon: FlaskConical },
  studio: { label: "Studio", icon: Palette },
  prototype: { label: "Prototype", icon: Shapes },
  learn: { label: "Learn", icon: GraduationCap },
  review: { label: "Review", icon: ScanSearch },
  fresh: { label: "Fresh", icon: Columns2 },
  revise: { label: "Revise", icon: Pencil },
  route: { label: "Routing", icon: Signpost },
  check: { label: "Check", icon: ShieldCheck },
  skill: { label: "Skill", icon: BookOpen },
  rollout: { label: "Rollout", icon: Megaphone },
  replay: { label: "Replay", icon: Repeat },
  survey: { label: "Survey", icon: Telescope },
  read: { label: "Read", icon: FileText },
};

export const isStudio = (kind?: SessionKind) => kind === "studio" || kind === "prototype";

const STUDIO_LOOKS: Partial<Record<SessionStatus, Look>> = {
  queued: { label: "Waking", tone: "neutral", icon: Clock },
  running: { label: "Awake", tone: "good", icon: Sun },
  completed: { label: "Asleep", tone: "neutral", icon: Moon },
};

interface State {
  kind?: SessionKind;
  status: SessionStatus;
  waits_for?: ProposalKind | null;
  cancelling: boolean;
  draft: boolean;
}

/** The status, in the words that tell a person what it means for them. */
export function lookOf({ kind, status, waits_for, cancelling, draft }: State): Look {
  const look = (isStudio(kind) && STUDIO_LOOKS[status]) || SESSION_LOOKS[status];
  if (status === "running" && cancelling) return { ...look, label: "Cancelling", tone: "neutral" };
  if (status === "completed" && draft)
    return { label: "Draft", tone: "warn", icon: GitPullRequestDraft };
  if (status !== "waiting") return look;
  if (waits_for === "question")
    return { ...look, label: "Needs an answer", icon: MessageCircleQuestion };
  return { ...look, label: "Needs approval" };
}
