import type { RegressionTest } from "../api/schema";
import { Code } from "../code/Code";

/** A lesson's executable test, if it has one. */
export function TestCode({ test }: { test?: RegressionTest | null }) {
  if (!test) return null;
  return <Code code={test.code} path={test.language} caption="Regression test" />;
}
