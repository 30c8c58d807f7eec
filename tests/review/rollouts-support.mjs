// Rules to promote, and members who decide on them.

import { until } from "../support/process.mjs";

export const DAY = 86_400_000;
export const PRINTS = "def refund(order):\n    print(order)\n";

/** The files of a rule against `print`, with its eval. */
export function ruleFiles(id, fields = {}) {
  const [bad, good] = ["print(order)", "log.info(order)"].map((code) => ({ path: "shop/a.py", code }));
  const checks = [{ kind: "forbidden_syntax", language: "python", rule: { pattern: "print($A)" } }];
  const rule = { version: 1, id, statement: "Log instead of printing.", checks, examples: { bad: [bad], good: [good] }, ...fields };
  const cases = [
    { name: "the mistake", expect: "violation", example: bad },
    { name: "the correction", expect: "clean", example: good },
  ];
  const test = { language: "python", code: "import shop" };
  return {
    [`.reflex/rules/${id}.yml`]: JSON.stringify(rule),
    ...(fields.checks ? {} : { [`.reflex/evals/${id}.yml`]: JSON.stringify({ version: 1, rule: id, cases, test }) }),
  };
}

export async function addMember(host, name, role, grants) {
  const { member, token } = await host.admin.post("members", { name, role, grants });
  return { ...host.client(token), ...member };
}

/** Waits until no runner has work for the rollout and `holds` is true of it, and gives it with its targets by name. */
export async function settled(api, id, holds = () => true) {
  let last;
  const probe = async () => {
    last = await api.get(`rollouts/${id}`);
    last.at = Object.fromEntries(last.targets.map((it) => [it.repository_name, it]));
    return last.stage !== "reading" && !last.targets.some((it) => it.is_looking) && holds(last) && last;
  };
  return until(probe, "the rollout").catch((error) => {
    throw new Error(`${error.message}: ${JSON.stringify(last?.targets)}`);
  });
}
