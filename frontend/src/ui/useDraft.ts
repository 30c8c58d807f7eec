import { useState } from "react";
import { useMember } from "../access/member";

/** State that outlives a reload and a visit to another view, for as long as the tab is open. */
export function useDraft<T>(name: string, initial: T): [T, (next: T) => void] {
  // Once a sign-in has expired, someone else may use the tab.
  const key = `${useMember().id}/${name}`;
  const [value, setValue] = useState<T>(
    () => JSON.parse(sessionStorage.getItem(key) ?? "null") ?? initial,
  );
  function save(next: T) {
    setValue(next);
    sessionStorage.setItem(key, JSON.stringify(next));
  }
  return [value, save];
}
