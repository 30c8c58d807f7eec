import type {
  Breach,
  Event,
  EventBody,
  Evidence,
  FileDiff,
  Phase,
  PhaseReport,
  Proposal,
  Role,
  SessionStatus,
} from "../api/schema";

export type EvidenceOf<Kind> = Extract<Evidence, { kind: Kind }>;
type BodyOf<Type> = Extract<EventBody, { type: Type }>;
export type ProposalOf<Kind> = Extract<Proposal, { kind: Kind }>;

/** A phase that has started. It is still going until it has a report. */
interface PhaseLog {
  progress?: string;
  report?: PhaseReport;
}

/** One use of a tool. */
export interface Call extends Omit<BodyOf<"tool_started">, "type"> {
  type: "call";
  output: string;
  /** What it got from a context source. */
  fetched?: BodyOf<"fetched">;
  result?: BodyOf<"tool_finished">;
}

type Told =
  | "person_said"
  | "agent_said"
  | "approval_requested"
  | "decided"
  | "routed"
  | "skill_proposed"
  | "screenshot";

/** What the conversation shows. */
export interface Entry {
  seq: number;
  at: number;
  body: BodyOf<Told | "phase_progress" | "phase_finished" | "status_changed" | "prevented"> | Call;
}

/** What a session's events add up to. */
export interface Log {
  phases: Partial<Record<Phase, PhaseLog>>;
  status: SessionStatus;
  /** What was said with the status. */
  message?: string | null;
  /** The `seq` of the event that set the status. Calls that began before it have stopped. */
  statusSeq: number;
  proposal?: Proposal;
  proposalSeq?: number;
  decided?: BodyOf<"decided">;
  entries: Entry[];
  /** Where each call is in `entries`. Every version of a log shares this, and only adds to it. */
  calls: Map<string, number>;
  /** The diff against the base, by repository and path. */
  diffs: Map<string, Map<string, FileDiff>>;
  spent: BodyOf<"spent">[];
  prevented: Breach[];
  /** The roles that the sources it has read take. */
  readers: Role[];
  studio: (Omit<Event, "body"> & { body: BodyOf<"studio" | "studio_ordered"> })[];
}

export function emptyLog(): Log {
  return {
    phases: {},
    status: "queued",
    statusSeq: 0,
    entries: [],
    calls: new Map(),
    diffs: new Map(),
    spent: [],
    prevented: [],
    readers: [],
    studio: [],
  };
}

/** Copies the log once for a whole batch, so that a long session folds in linear time. */
export function applyEvents(earlier: Log, events: Event[]): Log {
  const { phases, entries, spent } = earlier;
  const log = { ...earlier, phases: { ...phases }, entries: [...entries], spent: [...spent] };
  log.studio = [...earlier.studio];
  for (const event of events) apply(log, event);
  return log;
}

function apply(log: Log, { seq, at, body }: Event): unknown {
  const tell = (told: Entry["body"]) => log.entries.push({ seq, at, body: told });
  switch (body.type) {
    case "status_changed":
      Object.assign(log, { status: body.status, message: body.message, statusSeq: seq });
      return body.message && body.status !== "waiting" && tell(body);
    case "phase_started":
      return (log.phases = { ...startedBefore(log, body.phase), [body.phase]: {} });
    case "phase_progress":
      log.phases[body.phase] = { ...log.phases[body.phase], progress: body.message };
      return tell(body);
    case "phase_finished":
      log.phases[body.phase] = { report: body };
      return tell(body);
    case "approval_requested":
      Object.assign(log, { proposal: body.proposal, proposalSeq: seq, decided: undefined });
      return tell(body);
    case "decided":
      log.decided = body;
      return tell(body);
    case "person_said":
    case "agent_said":
    case "routed":
    case "skill_proposed":
    case "screenshot":
      return tell(body);
    case "tool_started":
      log.calls.set(body.call, log.entries.length);
      return tell({ ...body, type: "call", output: "" });
    case "console":
      return amend(log, body.call, (call) => ({ output: call.output + body.text }));
    case "fetched":
      if (!log.readers.includes(body.readers)) log.readers = [...log.readers, body.readers];
      return amend(log, body.call, () => ({ fetched: body }));
    case "tool_finished":
      return amend(log, body.call, () => ({ result: body }));
    case "diff_changed":
      return changeDiff(log, body);
    case "studio":
    case "studio_ordered":
      return log.studio.push({ seq, at, body });
    case "skills_offered":
      return undefined;
    case "spent":
      return log.spent.push(body);
    case "prevented":
      log.prevented = [...log.prevented, ...body.breaches];
      return tell(body);
  }
}

function amend(log: Log, id: string, change: (call: Call) => Partial<Call>): void {
  const index = log.calls.get(id) ?? -1;
  const entry = log.entries[index];
  if (entry?.body.type !== "call") return;
  log.entries[index] = { ...entry, body: { ...entry.body, ...change(entry.body) } };
}

function changeDiff(log: Log, { repository, files, reverted }: BodyOf<"diff_changed">): void {
  const diff = new Map(log.diffs.get(repository));
  for (const path of reverted) diff.delete(path);
  for (const file of files) diff.set(file.path, file);
  log.diffs = new Map(log.diffs).set(repository, diff);
}

/** When a phase starts again, the results of those that came after it no longer count either. */
function startedBefore(log: Log, phase: Phase): Log["phases"] {
  const started = Object.entries(log.phases);
  const index = started.findIndex(([name]) => name === phase);
  return index < 0 ? log.phases : Object.fromEntries(started.slice(0, index));
}

/** The evidence of one kind in the results that still count. */
export function allEvidence<Kind extends Evidence["kind"]>(log: Log, kind: Kind) {
  return Object.values(log.phases)
    .flatMap((phase) => phase.report?.evidence ?? [])
    .filter((evidence): evidence is EvidenceOf<Kind> => evidence.kind === kind);
}

export function findEvidence<Kind extends Evidence["kind"]>(log: Log, kind: Kind) {
  return allEvidence(log, kind).at(0);
}

export function callsOf(log: Log): (Entry & { body: Call })[] {
  return log.entries.filter((entry): entry is Entry & { body: Call } => entry.body.type === "call");
}

/** Whether a call is at work now. One without a result may also have been cut off. */
export function isRunning({ seq, body }: Entry, log: Log): boolean {
  return body.type === "call" && !body.result && log.status === "running" && seq > log.statusSeq;
}
