import { ConversationTab } from "../build/ConversationTab";
import { CostTab } from "../build/CostTab";
import { SessionTabs } from "../build/SessionTabs";
import { Report } from "../report/Report";
import { useReport } from "../report/useReport";
import { findEvidence } from "../sessions/log";
import type { SessionProps } from "../sessions/SessionPage";
import { BugCard } from "./BugCard";
import { screenshotsOf, ScreenshotsTab } from "./ScreenshotsTab";

const VIEWS = {
  "": ReportTab,
  conversation: ConversationTab,
  screenshots: ScreenshotsTab,
  cost: CostTab,
};

export default function QaSession({ session, log }: SessionProps) {
  const home = `/sessions/${session.id}`;
  const tabs = [
    { href: home, name: "Report" },
    { href: `${home}/conversation`, name: "Conversation" },
    { href: `${home}/screenshots`, name: "Screenshots", count: screenshotsOf(log).length },
    { href: `${home}/cost`, name: "Cost" },
  ];
  return <SessionTabs session={session} log={log} tabs={tabs} views={VIEWS} />;
}

/** Until there is a report, the work towards it stands in its place. */
function ReportTab({ session, log }: SessionProps) {
  const report = useReport(log);
  if (!report) return <ConversationTab session={session} log={log} />;
  const bugs = findEvidence(log, "bugs")?.bugs ?? [];
  const screenshots = screenshotsOf(log);
  return (
    <>
      {/* Its first sections are the bugs, which the cards show at more length. */}
      <Report report={{ ...report, sections: report.sections.slice(bugs.length) }} />
      {bugs.map((bug, index) => (
        <BugCard
          key={index}
          bug={bug}
          screenshot={screenshots.find(({ id }) => id === bug.reproduction?.screenshot)}
        />
      ))}
    </>
  );
}
