import { useMutation } from "@tanstack/react-query";
import { LogOut } from "lucide-react";
import { type ReactNode, useEffect, useRef } from "react";
import { Link, useLocation } from "wouter";
import { useMember } from "../access/member";
import { answer, api } from "../api/client";
import { Button } from "../ui/Button";
import { ErrorNotice } from "../ui/Notice";
import { CrashGuard } from "./CrashGuard";
import "./Shell.css";

const PLACES = [
  ["/sessions", "Sessions"],
  ["/rules", "Rules"],
  ["/metrics", "Metrics"],
  ["/repositories", "Repositories"],
] as const;

export function Shell({ children }: { children: ReactNode }) {
  const member = useMember();
  const [path] = useLocation();
  const main = useRef<HTMLElement>(null);
  const shownPath = useRef(path);
  const signOut = useMutation({
    mutationFn: () => answer(api.POST("/api/v1/sign-out")),
    // A full load leaves nothing of the workspace in memory.
    onSuccess: () => location.assign("/"),
  });

  // As on a page load, a keyboard or screen reader starts at the top of each new view.
  useEffect(() => {
    if (shownPath.current === path) return;
    shownPath.current = path;
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [path]);

  return (
    <>
      <header className="masthead">
        <a className="skip-link button" href="#main">
          Skip to content
        </a>
        <Link className="brand row" href="/sessions">
          <img src="/icon.svg" alt="" width={24} height={24} />
          Reflex
        </Link>
        <nav aria-label="Main">
          {PLACES.map(([href, name]) => (
            <Link key={href} href={href} aria-current={path.startsWith(href) && "page"}>
              {name}
            </Link>
          ))}
        </nav>
        <div className="account row muted">
          <span>{member.name}</span>
          <Button
            variant="quiet"
            icon={LogOut}
            aria-label="Sign out"
            title="Sign out"
            busy={signOut.isPending}
            onClick={() => signOut.mutate()}
          />
        </div>
      </header>
      <main id="main" className="workspace" ref={main} tabIndex={-1}>
        <ErrorNotice error={signOut.error} />
        <CrashGuard key={path}>{children}</CrashGuard>
      </main>
    </>
  );
}
