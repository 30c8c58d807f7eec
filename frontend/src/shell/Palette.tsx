import { Autocomplete } from "@base-ui/react/autocomplete";
import { queryOptions, useInfiniteQuery, useQuery } from "@tanstack/react-query";
import { type LucideIcon, ShieldCheck, SquarePen } from "lucide-react";
import { useState } from "react";
import { navigate } from "wouter/use-browser-location";
import { answer, api } from "../api/client";
import { sessionsQuery } from "../api/queries";
import type { RuleSummary } from "../api/schema";
import { KIND_LOOKS, lookOf } from "../sessions/status";
import { Dialog } from "../ui/Dialog";
import { Prose } from "../ui/Prose";
import { usePlaces } from "./places";
import { Keys } from "./Shortcuts";
import { THEMES } from "./theme";
import "./Palette.css";

interface Command {
  id: string;
  name: string;
  icon: LucideIcon;
  keys?: string;
  note?: string;
  run: () => void;
}

const MOST_RESULTS = 6;

/** The server has no search for rules, so all are read, once each time the palette opens. */
const allRulesQuery = queryOptions({
  queryKey: ["rules", "all"],
  async queryFn() {
    const rules: RuleSummary[] = [];
    let cursor: number | undefined;
    do {
      const query = { cursor, limit: 200 };
      const page = await answer(api.GET("/api/v1/rules", { params: { query } }));
      rules.push(...page.rules);
      cursor = page.next ?? undefined;
    } while (cursor !== undefined);
    return rules;
  },
});

const link = (href: string) => ({ id: href, run: () => navigate(href) });

interface Props {
  onTheme: (theme: string) => void;
  onClose: () => void;
}

export default function Palette({ onTheme, onClose }: Props) {
  const [text, setText] = useState("");
  const words = text.toLowerCase().split(/\s+/);
  const fits = ({ name }: Command) => words.every((word) => name.toLowerCase().includes(word));
  const sessions = useInfiniteQuery(
    sessionsQuery({ text: text.trim() || undefined, limit: MOST_RESULTS }),
  );
  const rules = useQuery(allRulesQuery).data ?? [];

  const commands: Command[] = [
    { ...link("/new"), name: "New session", icon: SquarePen, keys: "c" },
    ...usePlaces().map(({ href, name, ...place }) => ({
      ...link(href),
      name: `Go to ${name}`,
      ...place,
    })),
    ...(text ? THEMES : []).map(({ theme, icon }) => ({
      id: theme,
      name: `Use the ${theme} theme`,
      icon,
      run: () => onTheme(theme),
    })),
  ];
  const found = (sessions.data ?? []).map((session) => ({
    ...link(`/sessions/${session.id}`),
    name: session.title,
    icon: KIND_LOOKS[session.kind].icon,
    note: lookOf(session).label,
  }));
  const remembered = (text ? rules : []).map((rule) => ({
    ...link(`/memory/${rule.repository_id}/${rule.id}`),
    name: rule.statement,
    icon: ShieldCheck,
    note: rule.repository_name,
  }));
  const items = [
    ...commands.filter(fits),
    // Until the server answers, Enter must not open what an earlier search found.
    ...(sessions.isPlaceholderData ? found.filter(fits) : found),
    ...remembered.filter(fits).slice(0, MOST_RESULTS),
  ];

  return (
    <Dialog title="Search and commands" bare onClose={onClose}>
      <Autocomplete.Root
        open
        inline
        items={items}
        filter={null}
        value={text}
        onValueChange={(typed, { reason }) => reason !== "item-press" && setText(typed)}
        itemToStringValue={(command: Command) => command.name}
        autoHighlight="always"
        keepHighlight
      >
        <Autocomplete.Input
          className="palette-input"
          aria-label="Search and commands"
          placeholder="Search sessions and rules, or type a command…"
        />
        <Autocomplete.Empty>
          {!sessions.isFetching && <p className="padded muted">Nothing matches.</p>}
        </Autocomplete.Empty>
        <Autocomplete.List className="palette-list" aria-label="Results">
          {(command: Command) => (
            <Autocomplete.Item
              key={command.id}
              className="option"
              value={command}
              onClick={() => {
                onClose();
                command.run();
              }}
            >
              <command.icon />
              <span className="one-line grow">
                <Prose text={command.name} />
              </span>
              {command.keys ? (
                <Keys keys={command.keys} />
              ) : (
                <span className="palette-note muted small">{command.note}</span>
              )}
            </Autocomplete.Item>
          )}
        </Autocomplete.List>
      </Autocomplete.Root>
    </Dialog>
  );
}
