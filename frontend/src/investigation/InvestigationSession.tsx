import { ConversationTab, FollowUp } from "../build/ConversationTab";
import { CostTab } from "../build/CostTab";
import { SessionTabs } from "../build/SessionTabs";
import { Report } from "../report/Report";
import { useReport } from "../report/useReport";
import { SessionNotice } from "../sessions/SessionNotice";
import type { SessionProps } from "../sessions/SessionPage";
import { fetchedBy, SourcesTab } from "./SourcesTab";

const VIEWS = { "": ReportTab, conversation: ConversationTab, sources: SourcesTab, cost: CostTab };

/** A Triage or an Insights session. */
export default function InvestigationSession({ session, log }: SessionProps) {
  const home = `/sessions/${session.id}`;
  const tabs = [
    { href: home, name: "Report" },
    { href: `${home}/conversation`, name: "Conversation" },
    { href: `${home}/sources`, name: "Sources", count: fetchedBy(log).length },
    { href: `${home}/cost`, name: "Cost" },
  ];
  return <SessionTabs session={session} log={log} tabs={tabs} views={VIEWS} />;
}

/** Until there is a report, the work towards it stands in its place. */
function ReportTab({ session, log }: SessionProps) {
  const report = useReport(log);
  if (!report) return <ConversationTab session={session} log={log} />;
  return (
    <>
      {log.message !== report.headline && <SessionNotice log={log} />}
      <Report report={report} />
      <FollowUp session={session} log={log} />
    </>
  );
}
