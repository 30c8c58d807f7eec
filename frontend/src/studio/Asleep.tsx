import { useMutation } from "@tanstack/react-query";
import { Moon, Sun } from "lucide-react";
import { answer, api } from "../api/client";
import { Button } from "../ui/Button";
import { EmptyState } from "../ui/EmptyState";
import { ErrorNotice } from "../ui/Notice";
import type { StudioProps } from "./StudioSession";

/** Covers the preview, whose page may still look alive. */
export function Asleep({ session: { id }, log, steers }: StudioProps) {
  const wake = useMutation({
    mutationFn: () => answer(api.POST("/api/v1/sessions/{id}/wake", { params: { path: { id } } })),
  });
  const action = steers && (
    <Button variant="primary" icon={Sun} busy={wake.isPending} onClick={() => wake.mutate()}>
      Wake
    </Button>
  );
  const title = log.status === "failed" ? "It has stopped" : (log.message ?? "Asleep");
  return (
    <div className="studio-asleep">
      <EmptyState icon={Moon} title={title} action={action}>
        Its files and threads are kept. {!steers && "A contributor can wake it."}
      </EmptyState>
      <ErrorNotice error={wake.error} />
    </div>
  );
}
