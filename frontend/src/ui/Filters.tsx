import { Search } from "lucide-react";
import { useEffect, useEffectEvent, useRef, useState } from "react";
import { useSearchParams } from "wouter";
import { useKeys } from "./useKeys";
import "./Filters.css";

/** One parameter of the address, so that a filtered view can be linked to and reloaded. */
export function useParameter(name: string): [string | undefined, (value: string) => void] {
  const [parameters, setParameters] = useSearchParams();
  function set(value: string) {
    const next = new URLSearchParams(location.search);
    if (value) next.set(name, value);
    else next.delete(name);
    setParameters(next, { replace: true, state: history.state });
  }
  return [parameters.get(name) || undefined, set];
}

/** The parameter, if it names one of the keys of `known`. */
export function useChoice<Key extends string>(
  name: string,
  known: Record<Key, unknown>,
): Key | undefined {
  const [value] = useParameter(name);
  return value && Object.hasOwn(known, value) ? (value as Key) : undefined;
}

interface FilterProps {
  name: string;
  label: string;
  /** What it says while it is not set. */
  any: string;
  options: (readonly [value: string, name: string])[];
}

export function Filter({ name, label, any, options }: FilterProps) {
  const [value = "", set] = useParameter(name);
  const isUnlisted = value !== "" && !options.some(([option]) => option === value);
  return (
    <select
      className="filter"
      aria-label={label}
      value={value}
      data-set={value !== ""}
      onChange={(event) => set(event.target.value)}
    >
      <option value="">{any}</option>
      {options.map(([option, shown]) => (
        <option key={option} value={option}>
          {shown}
        </option>
      ))}
      {isUnlisted && <option>{value}</option>}
    </select>
  );
}

export function optionsOf(looks: Record<string, { label: string }>): FilterProps["options"] {
  return Object.entries(looks).map(([value, { label }]) => [value, label]);
}

const TYPING_PAUSE_MS = 150;

export function SearchBox({ name, label }: { name: string; label: string }) {
  const [applied = "", apply] = useParameter(name);
  // What has been typed and is not yet in the address.
  const [typed, setTyped] = useState<string>();
  const input = useRef<HTMLInputElement>(null);
  const settle = useEffectEvent((text: string) => {
    apply(text);
    setTyped(undefined);
  });
  useEffect(() => {
    if (typed === undefined) return undefined;
    const pause = setTimeout(() => settle(typed), TYPING_PAUSE_MS);
    return () => clearTimeout(pause);
  }, [typed]);
  const focus = () => input.current?.focus();
  // On some keyboards the slash takes Shift.
  useKeys({ "/": focus, "Shift+/": focus });
  return (
    <div className="search-box">
      <Search />
      <input
        ref={input}
        type="search"
        aria-label={label}
        placeholder={label}
        value={typed ?? applied}
        onChange={(event) => setTyped(event.target.value)}
      />
    </div>
  );
}
