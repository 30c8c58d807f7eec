import { useInfiniteQuery, useMutation } from "@tanstack/react-query";
import { Keyboard, LogOut, Search, SquarePen } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { Link, useLocation } from "wouter";
import { startAfresh } from "../access/leave";
import { can, useMember } from "../access/member";
import { answer, api } from "../api/client";
import { inboxQuery } from "../api/queries";
import { Guide } from "../demo/Guide";
import { Avatar } from "../ui/Avatar";
import { Button } from "../ui/Button";
import { focusRow } from "../ui/List";
import { ErrorNotice } from "../ui/Notice";
import { onDemand } from "../ui/onDemand";
import { MOD_KEY, useKeys } from "../ui/useKeys";
import { CrashGuard } from "./CrashGuard";
import { usePlaces } from "./places";
import { useTheme } from "./theme";
import "./Shell.css";

const Palette = onDemand(() => import("./Palette"), null);
const Shortcuts = onDemand(() => import("./Shortcuts"), null);

export function Shell({ children }: { children: ReactNode }) {
  const member = useMember();
  const isVisitor = member.role === "visitor";
  const places = usePlaces();
  const theme = useTheme();
  const [path, navigate] = useLocation();
  const [dialog, setDialog] = useState<"palette" | "shortcuts">();
  const main = useRef<HTMLElement>(null);
  // The tabs of a session, or of the settings, are one view.
  const view = /^\/(sessions\/[^/]+|settings)/.exec(path)?.[0] ?? path;
  const shownView = useRef(view);
  const signOut = useMutation({
    mutationFn: () => answer(api.POST("/api/v1/sign-out")),
    onSuccess: startAfresh,
  });

  useKeys({
    ...Object.fromEntries(places.map(({ keys, href }) => [keys, () => navigate(href)])),
    "$mod+k": () => setDialog(dialog ? undefined : "palette"),
    "Shift+?": () => setDialog("shortcuts"),
    c: () => navigate("/new", { state: { at: Date.now() } }),
    j: () => focusRow(1),
    k: () => focusRow(-1),
  });

  // As on a page load, a keyboard or screen reader starts at the top of each new view.
  useEffect(() => {
    if (shownView.current === view) return;
    shownView.current = view;
    if (!main.current?.contains(document.activeElement))
      main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [view]);

  const close = () => setDialog(undefined);
  return (
    <div className="shell">
      <header className="sidebar">
        <a className="skip-link button" href="#main">
          Skip to content
        </a>
        <div className="masthead row">
          <Link className="brand row" href="/">
            <img src="/icon.svg" alt="" width={22} height={22} />
            Reflex
          </Link>
          <Button
            variant="quiet"
            icon={Search}
            aria-label="Search and commands"
            title={`Search and commands (${MOD_KEY} K)`}
            onClick={() => setDialog("palette")}
          />
          {can(member, "contributor") && (
            <Link
              className="button"
              data-variant="quiet"
              href="/new"
              aria-label="New session"
              title="New session (C)"
            >
              <SquarePen />
            </Link>
          )}
        </div>
        <nav aria-label="Main">
          {places.map(({ href, name, icon: Icon }) => (
            <Link
              key={href}
              href={href}
              aria-current={path.replace(/^\/new$/, "/sessions").startsWith(href) && "page"}
            >
              <Icon />
              <span className="place">{name}</span> {href === "/inbox" && <InboxCount />}
            </Link>
          ))}
        </nav>
        <div className="account row">
          <span className="who row grow">
            <Avatar name={member.name} />
            <span className="one-line">{member.name}</span>
          </span>
          <Button
            variant="quiet"
            icon={Keyboard}
            aria-label="Keyboard shortcuts"
            title="Keyboard shortcuts (?)"
            onClick={() => setDialog("shortcuts")}
          />
          <Button
            variant="quiet"
            icon={theme.current.icon}
            aria-label={`Theme: ${theme.current.theme}`}
            title={`Switch to the ${theme.next} theme`}
            onClick={() => theme.choose(theme.next)}
          />
          {!isVisitor && (
            <Button
              variant="quiet"
              icon={LogOut}
              aria-label="Sign out"
              title="Sign out"
              busy={signOut.isPending}
              onClick={() => signOut.mutate()}
            />
          )}
        </div>
      </header>
      {isVisitor && path !== "/" && <Guide />}
      <main id="main" className="workspace" ref={main} tabIndex={-1}>
        <ErrorNotice error={signOut.error} />
        <CrashGuard key={view}>{children}</CrashGuard>
      </main>
      <CrashGuard key={dialog}>
        {dialog === "palette" && <Palette onTheme={theme.choose} onClose={close} />}
        {dialog === "shortcuts" && <Shortcuts onClose={close} />}
      </CrashGuard>
    </div>
  );
}

function InboxCount() {
  const { data: waiting = [], hasNextPage } = useInfiniteQuery(inboxQuery);
  if (waiting.length === 0) return null;
  return (
    <span className="tally" data-tone="accent">
      {waiting.length}
      {hasNextPage && "+"}
    </span>
  );
}
