// Follows a session's log as a browser does: over a link that breaks, resuming by `Last-Event-ID`.

import { setTimeout as sleep } from "node:timers/promises";

export class Watcher {
  /** All that it was sent, unchecked. */
  events = [];
  #abort = new AbortController();

  constructor(world, session) {
    void this.#follow(world, session);
  }

  stop() {
    this.#abort.abort();
  }

  async #follow(world, session) {
    const url = `${world.links.people.url}/api/v1/sessions/${session}/events?follow=true`;
    while (!this.#abort.signal.aborted && !world.isStopped) {
      const headers = {
        authorization: `Bearer ${world.token}`,
        accept: "text/event-stream",
        "last-event-id": this.events.at(-1)?.seq ?? 0,
      };
      await fetch(url, { headers, signal: this.#abort.signal }).then((it) => this.#read(it)).catch(() => {});
      await sleep(250);
    }
  }

  async #read(response) {
    let pending = "";
    for await (const text of response.body.pipeThrough(new TextDecoderStream())) {
      const messages = (pending + text).split("\n\n");
      pending = messages.pop();
      for (const message of messages) {
        const data = /^data: (.*)$/m.exec(message);
        if (data) this.events.push(JSON.parse(data[1]));
      }
    }
  }
}
