import { useEffect, useState } from "react";
import { meQuery, queryClient } from "../api/queries";
import type { Session } from "../api/schema";
import { follow } from "./follow";
import { applyEvents, emptyLog, type Log } from "./log";

/** Follows a session's log. There is none until it has caught up, so a past state never shows. */
export function useLog(session: Session) {
  const [log, setLog] = useState<Log>();
  const [connected, setConnected] = useState(true);
  const [present] = useState(session.updated_at);

  useEffect(() => {
    const following = new AbortController();
    let current = emptyLog();
    let caughtUp = false;
    follow(
      session.id,
      {
        onEvents(events) {
          current = applyEvents(current, events);
          caughtUp ||= events.some((event) => event.at >= present);
          if (caughtUp) setLog(current);
        },
        onConnection(isConnected) {
          setConnected(isConnected);
          // A stream cannot say why it was refused; this request can, if the sign-in has ended.
          if (!isConnected) void queryClient.invalidateQueries(meQuery);
        },
      },
      following.signal,
    );
    return () => following.abort();
  }, [session.id, present]);

  return { log, connected };
}
