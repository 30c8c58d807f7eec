import { useQuery } from "@tanstack/react-query";
import { FolderGit2, ListTodo, Sparkles } from "lucide-react";
import { useEffect, useRef } from "react";
import { navigate, useHistoryState } from "wouter/use-browser-location";
import { can, useMember } from "../access/member";
import { queryClient, repositoriesQuery } from "../api/queries";
import type { Message, PlanApproval, Repository } from "../api/schema";
import { MessageBox } from "../message/MessageBox";
import { type Choice, PickMany, PickOne } from "../ui/Picker";
import { useDraft } from "../ui/useDraft";
import { NoModelNotice, NoRunnerNotice } from "./SessionNotice";
import { startSession } from "./start";
import { isStudio, KIND_LOOKS } from "./status";

type Kind =
  | "route"
  | "build"
  | "triage"
  | "insights"
  | "review"
  | "qa"
  | "coverage"
  | "learn"
  | "fresh"
  | "studio"
  | "prototype";

const KINDS: Choice<Kind>[] = [
  { value: "route", name: "Auto", hint: "Reflex picks the kind from your words." },
  { value: "build", name: "Build", hint: "From a request to a verified branch." },
  { value: "studio", name: "Studio", hint: "Change the running application, and see it live." },
  { value: "prototype", name: "Prototype", hint: "From an idea to a concept that you can share." },
  { value: "triage", name: "Triage", hint: "Find a bug's cause in logs, tickets and code." },
  { value: "insights", name: "Insights", hint: "Answer a question, with checked citations." },
  { value: "review", name: "Review", hint: "Findings that survive an attempt to refute them." },
  { value: "qa", name: "QA", hint: "Find bugs in a browser, and file them." },
  { value: "coverage", name: "Coverage", hint: "Write the missing end-to-end tests." },
  { value: "learn", name: "Learn", hint: "Turn a correction into a rule." },
  { value: "fresh", name: "Fresh", hint: "With the memory, beside a control." },
];

const PLACEHOLDERS: Record<Kind, string> = {
  route: "Describe a change, a bug or a task…",
  build: "What should change?",
  studio: "What should change? Leave it empty to look at the application first.",
  prototype: "Describe the idea. Add a Figma link or a sketch, if you have one.",
  triage: "What is going wrong? Add ticket keys and links.",
  insights: "Ask about the code, its documents or its tickets…",
  review: "A pull request such as #12, or a branch. Then what it is for, if you like.",
  qa: "What should be tried? Leave it empty for the whole application.",
  coverage: "Which flows need tests? Leave it empty, and Reflex finds the gaps.",
  learn: "What did you tell the agent? You add the two versions next.",
  fresh: "A task for both agents. Leave it empty, and Reflex picks one.",
};

const PLANS: Choice<PlanApproval>[] = [
  {
    value: "if_large",
    name: "Ask if large",
    hint: "A larger task waits for your approval of its plan.",
  },
  { value: "always", name: "Always ask", hint: "Every plan waits for your approval." },
  { value: "never", name: "Never ask", hint: "The agent goes straight on." },
];

/** Starts a session of any kind. */
export default function Composer({ focused }: { focused: boolean }) {
  const member = useMember();
  const [kind, setKind] = useDraft<Kind>("composer/kind", "route");
  const [approve_plan, setPlan] = useDraft<PlanApproval>("composer/plan", "if_large");
  const [wanted, setWanted] = useDraft<string[]>("composer/repositories", []);
  const box = useRef<HTMLTextAreaElement>(null);
  // Each request for a new session has a state of its own.
  const asked = useHistoryState();
  useEffect(() => {
    if (focused) box.current?.focus();
  }, [focused, asked]);

  function among(seen: Repository[]) {
    const registered = seen.filter(({ id }) => can(member, "contributor", [id]));
    const picked = wanted.filter((name) => registered.some((it) => it.name === name));
    return { registered, picked, one: picked[0] ?? registered[0]?.name };
  }

  const { registered, picked, one } = among(useQuery(repositoriesQuery).data ?? []);
  const choices = registered.map(({ name, description }) => ({
    value: name,
    name,
    hint: description,
  }));
  const teaches = kind === "learn" || kind === "fresh";
  const tests = kind === "qa" || kind === "coverage";
  const takesOne = teaches || tests || kind === "review" || isStudio(kind);
  const plans = kind === "route" || kind === "build" || kind === "coverage";

  async function send(request: Message) {
    // A draft can be sent before the list has loaded.
    const { registered, picked, one } = among(await queryClient.ensureQueryData(repositoriesQuery));
    const words = request.text || undefined;
    if (kind === "learn") return navigate("/teach", { state: { repository: one, words } });
    if (kind === "fresh") return startSession({ repository: one, task: { kind, request: words } });
    // With one repository there is nothing to choose between.
    const [repository, ...other_repositories] =
      takesOne || registered.length === 1 ? [one!] : picked;
    const task = plans ? { kind, request, approve_plan } : { kind, request };
    return startSession({ repository, other_repositories, task });
  }

  return (
    <>
      <MessageBox
        ref={box}
        label="New session"
        placeholder={PLACEHOLDERS[kind]}
        verb={kind === "learn" ? "Continue" : "Start"}
        draft="composer/text"
        optional={teaches || tests || kind === "studio"}
        textOnly={teaches || kind === "review"}
        send={send}
      >
        <PickOne
          label="Kind of session"
          icon={kind === "route" ? Sparkles : KIND_LOOKS[kind].icon}
          choices={KINDS}
          value={kind}
          onChange={setKind}
        />
        {registered.length > 1 &&
          (takesOne ? (
            <PickOne
              label="Work in"
              icon={FolderGit2}
              choices={choices}
              value={one!}
              onChange={(name) => setWanted([name])}
            />
          ) : (
            <PickMany
              label="Work in"
              icon={FolderGit2}
              choices={choices}
              values={picked}
              none="Any repository"
              onChange={setWanted}
            />
          ))}
        {plans && (
          <PickOne
            label="Plan"
            icon={ListTodo}
            choices={PLANS}
            value={approve_plan}
            onChange={setPlan}
          />
        )}
      </MessageBox>
      <NoRunnerNotice />
      {!teaches && <NoModelNotice />}
    </>
  );
}
