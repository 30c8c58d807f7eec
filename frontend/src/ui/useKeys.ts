import { useEffect, useEffectEvent } from "react";
import { tinykeys } from "tinykeys";

/** Where plain keys mean something else. */
const TYPING = "input, textarea, select, [role=dialog], [role=menu]";

/** Binds keys, in tinykeys's notation, for as long as the view is shown. */
export function useKeys(actions: Record<string, () => void>): void {
  const run = useEffectEvent((keys: string, event: KeyboardEvent) => {
    if (!keys.includes("$mod") && (event.target as Element).closest(TYPING)) return;
    event.preventDefault();
    actions[keys]?.();
  });
  const bound = Object.keys(actions).join("\n");
  useEffect(() => {
    const bindings = bound
      .split("\n")
      .map((keys) => [keys, (event: KeyboardEvent) => run(keys, event)]);
    return tinykeys(window, Object.fromEntries(bindings));
  }, [bound]);
}

export const MOD_KEY = /Mac|iPhone|iPad/.test(navigator.userAgent) ? "⌘" : "Ctrl";
