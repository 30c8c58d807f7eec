export const DAY = 86_400_000;

/** The choices of a filter by age, in days. */
export const AGES = {
  "1": { label: "Last 24 hours" },
  "7": { label: "Last 7 days" },
  "30": { label: "Last 30 days" },
};

const number = new Intl.NumberFormat("en");

export function count(amount: number, noun: string): string {
  return `${number.format(amount)} ${noun}${amount === 1 ? "" : "s"}`;
}

export function duration(milliseconds: number): string {
  if (milliseconds < 1) return "<1 ms";
  if (milliseconds < 1000) return `${Math.round(milliseconds)} ms`;
  if (milliseconds < 60_000) return `${(milliseconds / 1000).toFixed(1)} s`;
  const seconds = Math.round(milliseconds / 1000);
  const [minutes, hours] = [Math.floor(seconds / 60), Math.floor(seconds / 3600)];
  if (hours > 0) return minutes % 60 ? `${hours} h ${minutes % 60} min` : `${hours} h`;
  return seconds % 60 ? `${minutes} min ${seconds % 60} s` : `${minutes} min`;
}

/** A wire name as a label: `write_eval` becomes "Write eval". */
export function label(name: string): string {
  return name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");
}

export function shortHash(hash: string): string {
  return hash.slice(0, 7);
}

const short = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

export function compact(amount: number): string {
  return short.format(amount);
}

export function dollars(amount: number): string {
  if (amount > 0 && amount < 0.005) return "<$0.01";
  return amount.toLocaleString("en", { style: "currency", currency: "USD" });
}

/** The server counts days in UTC. */
export function dayName(start: number): string {
  return new Date(start).toLocaleDateString("en", {
    month: "short",
    day: "numeric",
    timeZone: "UTC",
  });
}

export function until(time: number): string {
  return `until ${new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" })}`;
}
