import {
  Brain,
  CalendarClock,
  ChartColumn,
  GraduationCap,
  Inbox,
  Layers,
  Settings,
} from "lucide-react";
import { can, useMember } from "../access/member";

const PLACES = [
  { href: "/inbox", name: "Inbox", icon: Inbox, keys: "g i" },
  { href: "/sessions", name: "Sessions", icon: Layers, keys: "g s" },
  { href: "/teach", name: "Teach", icon: GraduationCap, keys: "g t" },
  { href: "/memory", name: "Memory", icon: Brain, keys: "g m" },
  { href: "/schedules", name: "Schedules", icon: CalendarClock, keys: "g c" },
  { href: "/metrics", name: "Metrics", icon: ChartColumn, keys: "g e" },
  { href: "/settings", name: "Settings", icon: Settings, keys: "g ," },
];

export function usePlaces() {
  const member = useMember();
  const hidden = [
    member.role === "visitor" && "/settings",
    member.role === "visitor" && "/schedules",
    !can(member, "contributor") && "/teach",
  ];
  return PLACES.filter(({ href }) => !hidden.includes(href));
}
