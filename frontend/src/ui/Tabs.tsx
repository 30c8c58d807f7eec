import { useEffect, useRef } from "react";
import { Link, useLocation } from "wouter";
import "./Tabs.css";

export interface Tab {
  href: string;
  name: string;
  count?: number;
  /** Whether what it counts is bad news. */
  alarming?: boolean;
}

/** Each tab is a link, so that each has an address. */
export function Tabs({ label, tabs }: { label: string; tabs: Tab[] }) {
  const [path] = useLocation();
  const bar = useRef<HTMLElement>(null);
  // On a phone the bar scrolls sideways.
  useEffect(() => {
    const current = bar.current?.querySelector<HTMLElement>("[aria-current=page]");
    if (current) bar.current!.scrollLeft = current.offsetLeft - bar.current!.clientWidth / 2;
  }, [path]);
  return (
    <nav ref={bar} className="tabs" aria-label={label}>
      {tabs.map(({ href, name, count, alarming }) => (
        <Link key={href} href={href} aria-current={href === path && "page"}>
          {name}{" "}
          {!!count && (
            <span className="tally" data-tone={alarming ? "bad" : "neutral"}>
              {count.toLocaleString("en")}
            </span>
          )}
        </Link>
      ))}
    </nav>
  );
}
