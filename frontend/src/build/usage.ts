import type { Usage } from "../api/schema";
import { compact, dollars } from "../ui/format";

export function totalUsage(all: Usage[]): Usage {
  const sum = (field: Exclude<keyof Usage, "estimated">) =>
    all.reduce((total, usage) => total + usage[field], 0);
  return {
    turns: sum("turns"),
    input_tokens: sum("input_tokens"),
    cache_read_tokens: sum("cache_read_tokens"),
    cache_write_tokens: sum("cache_write_tokens"),
    output_tokens: sum("output_tokens"),
    estimated: all.some((usage) => usage.estimated),
    duration_ms: sum("duration_ms"),
    usd: sum("usd"),
    unpriced_turns: sum("unpriced_turns"),
  };
}

/** A cost that is not known is never shown as zero. */
export function cost({ usd, unpriced_turns }: Usage): string {
  if (unpriced_turns === 0) return dollars(usd);
  return usd > 0 ? `over ${dollars(usd)}` : "no price";
}

export function tokenCount(usage: Usage): number {
  return (
    usage.input_tokens + usage.cache_read_tokens + usage.cache_write_tokens + usage.output_tokens
  );
}

export function tokens(usage: Usage, amount = tokenCount(usage)): string {
  return `${usage.estimated ? "≈" : ""}${compact(amount)}`;
}
