import { Monitor, Moon, Sun } from "lucide-react";
import { useState } from "react";

export const THEMES = [
  { theme: "system", icon: Monitor },
  { theme: "light", icon: Sun },
  { theme: "dark", icon: Moon },
] as const;

const root = document.documentElement;

/** `public/theme.js` applies the stored choice before the first paint. */
export function useTheme() {
  const [name, setName] = useState(root.dataset.theme);
  const index = Math.max(
    0,
    THEMES.findIndex(({ theme }) => theme === name),
  );
  function choose(theme: string) {
    root.dataset.theme = theme;
    localStorage.setItem("theme", theme);
    setName(theme);
  }
  return { current: THEMES[index]!, next: THEMES[(index + 1) % THEMES.length]!.theme, choose };
}
