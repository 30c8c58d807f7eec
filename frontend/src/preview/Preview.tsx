import { useQuery } from "@tanstack/react-query";
import { ExternalLink, Laptop, Maximize, RotateCw, Smartphone, Tablet } from "lucide-react";
import { type ReactNode, type Ref, useImperativeHandle, useRef, useState } from "react";
import { answer, api } from "../api/client";
import { Button } from "../ui/Button";
import { Loaded } from "../ui/Loaded";
import { entrance, Frame, type FrameHandle, type Listeners } from "./Frame";
import "./Preview.css";

const DEVICES = [
  { name: "Fit the window", icon: Maximize, width: undefined },
  { name: "Laptop", icon: Laptop, width: 1280 },
  { name: "Tablet", icon: Tablet, width: 768 },
  { name: "Phone", icon: Smartphone, width: 390 },
];

/** A grant lasts twelve hours, and a new one reloads the page. */
const RENEW_MS = 11 * 60 * 60 * 1000;

export interface PreviewHandle extends FrameHandle {
  reload: () => void;
}

interface Props extends Listeners {
  session: string;
  ref?: Ref<PreviewHandle>;
  /** Further controls for the toolbar. */
  tools?: ReactNode;
}

/** A session's running application. It fills the height of its parent. */
export function Preview({ session, ref, tools, ...listeners }: Props) {
  const [width, setWidth] = useState<number>();
  const [path, setPath] = useState("/");
  const frame = useRef<FrameHandle>(null);
  const grant = useQuery({
    queryKey: ["preview", session],
    queryFn: () =>
      answer(api.POST("/api/v1/sessions/{id}/preview", { params: { path: { id: session } } })),
    staleTime: Infinity,
    gcTime: 0,
    retry: false,
    refetchInterval: RENEW_MS,
    refetchIntervalInBackground: true,
  });
  const reload = () => void grant.refetch();
  useImperativeHandle(ref, () => ({ send: (data) => frame.current?.send(data), reload }));

  return (
    <section className="preview card" aria-label="Running application">
      <div className="preview-bar">
        <Button variant="quiet" icon={RotateCw} {...named("Reload")} onClick={reload} />
        <span className="preview-path mono small muted one-line">{path}</span>
        <fieldset aria-label="Device">
          {DEVICES.map((device) => (
            <Button
              key={device.name}
              variant="quiet"
              icon={device.icon}
              {...named(device.name)}
              aria-pressed={device.width === width}
              onClick={() => setWidth(device.width)}
            />
          ))}
        </fieldset>
        {/* Not a link, which people would copy and pass on with their grant in it. */}
        <Button
          variant="quiet"
          icon={ExternalLink}
          {...named("Open in a new tab")}
          disabled={!grant.data}
          onClick={() => open(entrance(grant.data!, path), "_blank", "noreferrer")}
        />
        {tools}
      </div>
      <Loaded query={grant}>
        {(given) => (
          <Frame
            key={given.url}
            ref={frame}
            grant={given}
            path={path}
            width={width}
            onMove={setPath}
            {...listeners}
          />
        )}
      </Loaded>
    </section>
  );
}

const named = (name: string) => ({ "aria-label": name, title: name });
