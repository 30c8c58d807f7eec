import { type ComponentType, type ReactNode, useEffect, useState } from "react";
import { Skeleton } from "./Loaded";

type Exports<Props> = { default: ComponentType<Props> };
export type Script<Props> = () => Promise<Exports<Props>>;

const loaded = new WeakMap<object, unknown>();

/** What a script exports, once it has loaded. If it cannot load, this throws. */
export function useScript<Props>(script: Script<Props>): Exports<Props> | undefined {
  const [outcome, settle] = useState<{ error?: Error }>();
  const exports = loaded.get(script) as Exports<Props> | undefined;
  useEffect(() => {
    if (exports) return;
    script().then(
      (arrived) => {
        loaded.set(script, arrived);
        settle({});
      },
      (error: Error) => settle({ error }),
    );
  }, [script, exports]);
  if (outcome?.error) throw outcome.error;
  return exports;
}

/** A view whose script loads when it is first shown. React's `lazy` would hold it back for 300 ms. */
export function onDemand<Props extends object>(
  script: Script<Props>,
  fallback: ReactNode = <Skeleton />,
) {
  return function OnDemand(props: Props) {
    const view = useScript(script);
    return view ? <view.default {...props} /> : fallback;
  };
}
