import type { Rule } from "../api/schema";
import { Facts } from "../ui/List";

/** A rule's name, and what it does where. */
export function RuleFacts({ rule }: { rule: Rule }) {
  const { include = [], exclude = [] } = rule.scope ?? {};
  const languages = new Set(rule.checks?.map((check) => "language" in check && check.language));
  const places = include.length ? include : [...languages].map((name) => name || "all files");
  const effect = rule.level === "warn" ? "warns" : "blocks";
  return (
    <Facts>
      <span className="mono">{rule.id}</span>
      {rule.checks?.length ? `${effect} in ${places.join(", ")}` : "guidance, not checked"}
      {exclude.length > 0 && `except ${exclude.join(", ")}`}
    </Facts>
  );
}
