import type { Event } from "../api/schema";

/** Events are handed over in batches, so that a long log renders a few times, not once each. */
const BATCH_MS = 30;
const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 5000;

interface Listener {
  onEvents(events: Event[]): void;
  onConnection?(connected: boolean): void;
}

/**
 * Delivers each event of a session once, in order, until `signal` aborts. A session that has ended
 * may start again.
 *
 * It reconnects by itself, because an `EventSource` gives up for good on a proxy's 502.
 */
export function follow(sessionId: string, listener: Listener, signal: AbortSignal): void {
  let source: EventSource | undefined;
  let retry: number | undefined;
  let failures = 0;
  let lastSeq = 0;
  const batch: Event[] = [];

  function receive(event: Event) {
    lastSeq = event.seq;
    if (batch.push(event) === 1) setTimeout(deliver, BATCH_MS);
  }

  function deliver() {
    if (!signal.aborted) listener.onEvents(batch.splice(0));
  }

  function disconnect() {
    source?.close();
    clearTimeout(retry);
  }

  function connect() {
    disconnect();
    // Browsers allow six connections to a server, so tabs in the background hold none.
    if (document.hidden) return;
    source = new EventSource(
      `/api/v1/sessions/${encodeURIComponent(sessionId)}/events?follow=true&after=${lastSeq}`,
    );
    source.onmessage = (message) => receive(JSON.parse(message.data));
    source.onopen = () => {
      failures = 0;
      listener.onConnection?.(true);
    };
    source.onerror = () => {
      disconnect();
      // Hosts end long streams as a matter of course; only a failed reconnection is news.
      if (failures > 0) listener.onConnection?.(false);
      retry = setTimeout(connect, Math.min(FIRST_RETRY_MS * 2 ** failures++, LONGEST_RETRY_MS));
    };
  }

  document.addEventListener("visibilitychange", connect, { signal });
  signal.addEventListener("abort", disconnect);
  connect();
}
