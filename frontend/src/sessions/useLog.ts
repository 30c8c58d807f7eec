import { useEffect, useState } from "react";
import { refreshSession } from "../api/queries";
import type { Event, Session } from "../api/schema";
import { follow } from "./follow";
import { applyEvents, emptyLog, type Log } from "./log";

const changesSession = ({ body }: Event) =>
  body.type === "status_changed" ||
  body.type === "routed" ||
  // A Studio is named after its first request.
  (body.type === "studio_ordered" && body.order.action === "say");

/** Follows a session's log. There is none until it has caught up, so a past state never shows. */
export function useLog(session: Session) {
  const [log, setLog] = useState<Log>();
  const [connected, setConnected] = useState(true);
  const [present] = useState({ at: session.updated_at, status: session.status });

  useEffect(() => {
    const following = new AbortController();
    let current = emptyLog();
    let caughtUp = false;
    follow(
      session.id,
      {
        onEvents(events) {
          current = applyEvents(current, events);
          if (events.some((event) => event.at >= present.at && changesSession(event)))
            refreshSession(session.id);
          caughtUp ||= events.some((event) => event.at >= present.at);
          // A request to cancel moves a running session's time, and is no event.
          caughtUp ||= present.status === "running" && current.status === "running";
          if (caughtUp) setLog(current);
        },
        onConnection(isConnected) {
          setConnected(isConnected);
          // A stream cannot say why it was refused; this request can, if access has ended.
          if (!isConnected) refreshSession(session.id);
        },
      },
      following.signal,
    );
    return () => following.abort();
  }, [session.id, present]);

  return { log, connected };
}
