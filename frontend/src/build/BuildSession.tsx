import { allEvidence, type Log } from "../sessions/log";
import type { SessionProps } from "../sessions/SessionPage";
import { onDemand } from "../ui/onDemand";
import { type Tab } from "../ui/Tabs";
import { ConsoleTab } from "./ConsoleTab";
import { ConversationTab } from "./ConversationTab";
import { CostTab } from "./CostTab";
import { FilesTab } from "./FilesTab";
import { SessionTabs, type Views } from "./SessionTabs";

const VIEWS: Views = {
  "": ConversationTab,
  changes: onDemand(() => import("./ChangesTab")),
  preview: onDemand(() => import("../preview/PreviewTab")),
  checks: onDemand(() => import("./ChecksTab")),
  console: ConsoleTab,
  files: FilesTab,
  cost: CostTab,
};

function tabsOf(home: string, log: Log): Tab[] {
  const checks = allEvidence(log, "checks").flatMap((found) => found.checks);
  const failed = checks.filter((check) => check.outcome === "failed").length;
  const changed = [...log.diffs.values()].reduce((total, files) => total + files.size, 0);
  return [
    { href: home, name: "Conversation" },
    { href: `${home}/changes`, name: "Changes", count: changed },
    { href: `${home}/preview`, name: "Preview" },
    {
      href: `${home}/checks`,
      name: "Checks",
      count: failed || checks.length,
      alarming: failed > 0,
    },
    { href: `${home}/console`, name: "Console" },
    { href: `${home}/files`, name: "Files" },
    { href: `${home}/cost`, name: "Cost" },
  ];
}

export default function BuildSession({ session, log }: SessionProps) {
  const tabs = tabsOf(`/sessions/${session.id}`, log);
  return <SessionTabs session={session} log={log} tabs={tabs} views={VIEWS} />;
}
