import { useEffect, useState } from "react";
import { queryClient, sessionQuery } from "../api/queries";
import { follow } from "./follow";
import { applyEvent, EMPTY_LOG } from "./log";

/** Follows a session's log, and reads the session again whenever its status may have changed. */
export function useLog(sessionId: string) {
  const [log, setLog] = useState(EMPTY_LOG);
  const [connected, setConnected] = useState(true);

  useEffect(() => {
    const following = new AbortController();
    const refresh = () => void queryClient.invalidateQueries(sessionQuery(sessionId));
    let current = EMPTY_LOG;
    follow(
      sessionId,
      {
        onEvents(events) {
          current = events.reduce(applyEvent, current);
          setLog(current);
          if (events.some((event) => event.body.type === "status_changed")) refresh();
        },
        onConnection(isConnected) {
          setConnected(isConnected);
          // A stream cannot say why it was refused; this request can, if the sign-in has ended.
          if (!isConnected) refresh();
        },
      },
      following.signal,
    );
    return () => following.abort();
  }, [sessionId]);

  return { log, connected };
}
