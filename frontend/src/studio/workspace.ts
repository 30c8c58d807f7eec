import type { EndedTurn, SessionDetail, StudioOrder } from "../api/schema";
import type { Entry, Log } from "../sessions/log";

type OrderOf<Action> = Extract<StudioOrder, { action: Action }>;

/** A request or an undo, and what has come of it. */
export interface Turn {
  id: number;
  at: number;
  by: string;
  thread: number;
  order: OrderOf<"say" | "undo">;
  hasBegun: boolean;
  /** What the agent did and said on the way. */
  steps: Entry[];
  ended?: EndedTurn;
  /** The `seq` at which it ended. */
  endedSeq: number;
  /** For an undo, the requests whose edits it removed and restored. */
  tookBack: number[];
  broughtBack: number[];
}

/** What a Studio's events add up to. */
export interface Workspace {
  turns: Map<number, Turn>;
  threads: Map<number, Turn[]>;
  applied: number[];
  /** Why the application is not running, if it has failed. */
  fault?: string;
  output: string;
  /** Each is the `seq` of the last such news, or 0. */
  shownSeq: number;
  filesSeq: number;
}

const MAX_OUTPUT_LENGTH = 200_000;
const FIRST = 0;

export function workspaceOf({ task, created_at, created_by }: SessionDetail, log: Log): Workspace {
  const workspace: Workspace = {
    turns: new Map(),
    threads: new Map(),
    applied: [],
    output: "",
    shownSeq: 0,
    filesSeq: 0,
  };
  const { turns, threads } = workspace;

  function add(id: number, at: number, by: string, order: Turn["order"]) {
    const thread = order.action === "say" ? (order.thread ?? id) : turns.get(order.turn)?.thread;
    if (thread === undefined) return;
    const blank = { hasBegun: false, steps: [], endedSeq: 0, tookBack: [], broughtBack: [] };
    const turn = { id, at, by, thread, order, ...blank };
    turns.set(id, turn);
    if (!threads.get(thread)?.push(turn)) threads.set(thread, [turn]);
  }

  function end(seq: number, ended: EndedTurn) {
    const turn = turns.get(ended.turn);
    if (!turn || turn.ended) return;
    const [before, after] = [workspace.applied, ended.applied];
    turn.tookBack = before.filter((id) => !after.includes(id));
    turn.broughtBack = after.filter((id) => !before.includes(id));
    [turn.ended, turn.endedSeq, workspace.applied] = [ended, seq, after];
  }

  const message = task.kind === "studio" || task.kind === "prototype" ? task.request : undefined;
  if (message?.text || message?.images?.length)
    add(FIRST, created_at, created_by, { action: "say", message });

  let speaker: Turn | undefined;
  for (const event of [...log.entries, ...log.studio].toSorted((a, b) => a.seq - b.seq)) {
    const { seq, at, body } = event;
    if (body.type === "person_said") {
      add(seq, at, body.by, { action: "say", thread: FIRST, message: body.message });
    } else if (body.type === "studio_ordered") {
      if (body.order.action === "say" || body.order.action === "undo")
        add(seq, at, body.by, body.order);
    } else if (body.type === "studio") {
      const { news } = body;
      if (news.about === "working") speaker = turns.get(news.turn);
      if (news.about === "working" && speaker) speaker.hasBegun = true;
      if (news.about === "ended") end(seq, news);
      if (news.about === "files") workspace.filesSeq = seq;
      if (news.about === "log") workspace.output += news.text;
      if (news.about === "down") workspace.fault = news.fault;
      if (news.about === "starting") [workspace.output, workspace.fault] = ["", undefined];
      if (news.about === "showing") workspace.shownSeq = seq;
    } else if (body.type === "phase_progress" && body.phase === "boot") {
      workspace.output += `${body.message}\n`;
    } else if ("phase" in body && body.phase === "implement") {
      speaker?.steps.push({ seq, at, body });
    }
  }
  workspace.output = workspace.output.slice(-MAX_OUTPUT_LENGTH);
  return workspace;
}

export const hasChanged = (turn: Turn) => !!turn.ended?.paths.length;

/** The first line of what was asked. */
export function titleOf({ order }: Turn): string {
  return order.action === "say" ? order.message.text.split("\n")[0] || "An image" : "Undo";
}

/** The requests that ended after `turn`, and whose edits the files still hold. */
export function standingAfter(turn: Turn, { turns, applied }: Workspace): Turn[] {
  return applied.flatMap((id) => turns.get(id) ?? []).filter((it) => it.endedSeq > turn.endedSeq);
}
