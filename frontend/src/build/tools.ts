import {
  Accessibility,
  BookOpen,
  Camera,
  FilePlus,
  FileText,
  FlaskConical,
  FolderTree,
  Globe,
  Keyboard,
  Library,
  type LucideIcon,
  MousePointerClick,
  Pencil,
  Scaling,
  Search,
  Terminal,
  Wrench,
} from "lucide-react";
import type { Call } from "../sessions/log";
import { label } from "../ui/format";

interface Tool {
  verb: string;
  icon: LucideIcon;
  /** What it does with its subject. */
  use?: "reads" | "searches" | "writes" | "runs";
}

const TOOLS = new Map<string, Tool>([
  ["read_file", { verb: "Read", icon: FileText, use: "reads" }],
  ["read_skill", { verb: "Read skill", icon: BookOpen, use: "reads" }],
  ["propose_skill", { verb: "Propose skill", icon: BookOpen }],
  ["list_files", { verb: "List", icon: FolderTree, use: "searches" }],
  ["search", { verb: "Search", icon: Search, use: "searches" }],
  ["write_file", { verb: "Write", icon: FilePlus, use: "writes" }],
  ["edit_file", { verb: "Edit", icon: Pencil, use: "writes" }],
  ["shell", { verb: "Run", icon: Terminal, use: "runs" }],
  ["run_tests", { verb: "Run tests", icon: FlaskConical, use: "runs" }],
  ["browser_open", { verb: "Open", icon: Globe }],
  ["browser_read", { verb: "Read the page", icon: Globe }],
  ["browser_click", { verb: "Click", icon: MousePointerClick }],
  ["browser_type", { verb: "Enter", icon: Keyboard }],
  ["browser_press", { verb: "Press", icon: Keyboard }],
  ["browser_resize", { verb: "Resize", icon: Scaling }],
  ["browser_audit", { verb: "Audit the page", icon: Accessibility }],
  ["browser_screenshot", { verb: "Screenshot", icon: Camera }],
]);

/** Other implementers, such as Codex, bring tools of their own. */
export function toolOf({ tool, fetched }: Call): Tool {
  return TOOLS.get(tool) ?? { verb: label(tool), icon: fetched ? Library : Wrench };
}

export function isCommand(call: Call): boolean {
  return call.output !== "" || toolOf(call).use === "runs";
}
