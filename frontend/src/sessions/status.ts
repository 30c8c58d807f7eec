import {
  Ban,
  CircleCheck,
  CircleDot,
  CircleSlash,
  Clock,
  LoaderCircle,
  ShieldX,
  TriangleAlert,
} from "lucide-react";
import type { SessionStatus } from "../api/schema";
import type { Look } from "../ui/Badge";

export const SESSION_LOOKS: Record<SessionStatus, Look & { final: boolean }> = {
  waiting: { label: "Needs approval", tone: "warn", icon: CircleDot, final: false },
  queued: { label: "Queued", tone: "neutral", icon: Clock, final: false },
  running: { label: "Running", tone: "accent", icon: LoaderCircle, final: false },
  completed: { label: "Completed", tone: "good", icon: CircleCheck, final: true },
  refused: { label: "Refused", tone: "bad", icon: ShieldX, final: true },
  rejected: { label: "Rejected", tone: "neutral", icon: Ban, final: true },
  cancelled: { label: "Cancelled", tone: "neutral", icon: CircleSlash, final: true },
  failed: { label: "Failed", tone: "bad", icon: TriangleAlert, final: true },
};
