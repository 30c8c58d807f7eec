import { useState } from "react";

/** State that outlives a reload and a visit to another view, for as long as the tab is open. */
export function useDraft<T>(key: string, initial: T): [T, (next: T) => void] {
  const [value, setValue] = useState<T>(
    () => JSON.parse(sessionStorage.getItem(key) ?? "null") ?? initial,
  );
  function save(next: T) {
    setValue(next);
    sessionStorage.setItem(key, JSON.stringify(next));
  }
  return [value, save];
}
