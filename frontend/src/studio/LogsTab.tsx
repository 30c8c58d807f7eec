import { RotateCw, SquareTerminal, TriangleAlert } from "lucide-react";
import { useMemo } from "react";
import { linesOf, TerminalLines } from "../terminal/Terminal";
import { Button } from "../ui/Button";
import { EmptyState } from "../ui/EmptyState";
import { ErrorNotice, Notice } from "../ui/Notice";
import { Prose } from "../ui/Prose";
import { useOrder } from "./orders";
import { Scrolling } from "./Scrolling";
import type { StudioProps } from "./StudioSession";

const SHOWN_LINES = 2000;

/** What the application has printed since it last started. */
export function LogsTab({ session, steers, workspace: { output, fault } }: StudioProps) {
  const order = useOrder(session.id);
  const lines = useMemo(() => linesOf(output).slice(-SHOWN_LINES), [output]);
  return (
    <Scrolling label="Log" fromEnd>
      <div className="stack">
        {lines.length > 0 && <TerminalLines lines={lines} />}
        {lines.length === 0 && !fault && (
          <EmptyState icon={SquareTerminal} title="Nothing yet">
            What the application prints shows here.
          </EmptyState>
        )}
        {fault && (
          <Notice tone="bad" icon={TriangleAlert}>
            <p className="as-typed">
              <Prose text={fault} />
            </p>
          </Notice>
        )}
        <ErrorNotice error={order.error} />
        {steers && (
          <div className="row">
            <Button
              icon={RotateCw}
              busy={order.isPending}
              onClick={() => order.mutate({ action: "restart" })}
            >
              Restart the application
            </Button>
          </div>
        )}
      </div>
    </Scrolling>
  );
}
