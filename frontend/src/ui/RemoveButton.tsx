import { type QueryKey } from "@tanstack/react-query";
import { type LucideIcon, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { queryClient } from "../api/queries";
import { Button } from "./Button";
import { Confirm } from "./Confirm";

interface RemoveProps {
  verb: string;
  icon?: LucideIcon;
  name: string;
  /** The list that the change shows in. */
  list: { queryKey: QueryKey };
  remove: () => Promise<unknown>;
  /** What follows from it. */
  children: ReactNode;
}

export function RemoveButton({ verb, icon = Trash2, name, list, remove, children }: RemoveProps) {
  const [asking, setAsking] = useState(false);
  return (
    <>
      <Button
        variant="quiet"
        icon={icon}
        aria-label={`${verb} ${name}`}
        title={verb}
        onClick={() => setAsking(true)}
      />
      {asking && (
        <Confirm
          title={`${verb} ${name}?`}
          verb={verb}
          destroys
          act={() => remove().then(() => queryClient.invalidateQueries(list))}
          onClose={() => setAsking(false)}
        >
          <p className="muted">{children}</p>
        </Confirm>
      )}
    </>
  );
}
