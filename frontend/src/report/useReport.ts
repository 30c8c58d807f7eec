import { useLayoutEffect } from "react";
import { findEvidence, type Log } from "../sessions/log";

/** A session's report, once it has ended with one. */
export function useReport(log: Log) {
  const report = log.status === "completed" ? findEvidence(log, "report") : undefined;
  // The conversation was followed to its end, and a report is read from its start.
  useLayoutEffect(() => {
    if (report) scrollTo(0, 0);
  }, [report]);
  return report;
}
