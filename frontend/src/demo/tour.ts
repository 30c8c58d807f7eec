import { useInfiniteQuery, useMutation, useQuery } from "@tanstack/react-query";
import { sessionsQuery, siteQuery } from "../api/queries";
import { startSession } from "../sessions/start";
import { SESSION_LOOKS } from "../sessions/status";

export const STOPS = [
  { name: "Correct", about: "An agent wrote `print` and `unittest`. A person changed both." },
  {
    name: "Prove",
    about: "Reflex finds the rules and proves them, on the repository's own tests too.",
  },
  {
    name: "Approve",
    about: "You read the rules and the exact files. Nothing is written before that.",
  },
  {
    name: "Remember",
    about: "A new agent reads that memory and gets it right, beside one that lacks it.",
  },
];

/** How far the visitor has come, from what their sessions have really done. */
export function useTour() {
  const demo = useQuery(siteQuery).data!.demo!;
  const sessions = useInfiniteQuery(sessionsQuery({})).data;
  const start = useMutation({
    mutationFn: () =>
      startSession({
        repository: demo.repository,
        task: { kind: "learn", correction: demo.correction },
      }),
  });
  const lesson = sessions?.findLast(
    ({ kind, title, status, branches }) =>
      kind === "learn" &&
      title === demo.correction.words &&
      (!SESSION_LOOKS[status].final || branches.length > 0),
  );
  const fresh = sessions?.find(
    ({ kind, status }) =>
      kind === "fresh" && (status === "completed" || !SESSION_LOOKS[status].final),
  );
  const reached = [
    !!lesson,
    lesson?.status === "waiting",
    lesson?.status === "completed",
    fresh?.status === "completed",
  ];
  return { isKnown: !!sessions, done: reached.lastIndexOf(true) + 1, lesson, fresh, start };
}
