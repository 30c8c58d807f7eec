import { type Ref, useEffect, useEffectEvent, useImperativeHandle, useRef, useState } from "react";
import type { PreviewGrant } from "../api/schema";

/** Its origin is its own, so it keeps it. It may not lead the workspace's tab anywhere. */
const SANDBOX =
  "allow-scripts allow-same-origin allow-forms allow-modals allow-popups allow-downloads";
const MAX_PATH = 2000;

export interface FrameHandle {
  /** Reaches `reflex.listen` in the session's script, and never a page of another origin. */
  send: (data: unknown) => void;
}

export interface Listeners {
  /** What `reflex.send` was given. The application can send the same, so trust none of it. */
  onMessage?: (data: unknown) => void;
  /** The session's script is listening in a new page. */
  onLoad?: () => void;
}

interface Props extends Listeners {
  grant: PreviewGrant;
  /** Where it begins. */
  path: string;
  width: number | undefined;
  onMove: (path: string) => void;
  ref: Ref<FrameHandle>;
}

export const entrance = ({ url }: PreviewGrant, path: string) =>
  `${url}&${new URLSearchParams({ path })}`;

export function Frame({ grant, path, width, onMove, onMessage, onLoad, ref }: Props) {
  const [source] = useState(() => entrance(grant, path));
  const [room, setRoom] = useState(Infinity);
  const stage = useRef<HTMLDivElement>(null);
  const frame = useRef<HTMLIFrameElement>(null);
  useImperativeHandle(ref, () => ({
    send: (data) =>
      frame.current?.contentWindow?.postMessage({ reflex: "message", data }, grant.origin),
  }));

  const hear = useEffectEvent(({ source: sender, origin, data }: MessageEvent) => {
    if (sender !== frame.current?.contentWindow || origin !== grant.origin) return;
    if (typeof data?.path === "string") onMove(data.path.slice(0, MAX_PATH));
    if (data?.reflex === "loaded") onLoad?.();
    if (data?.reflex === "message") onMessage?.(data.data);
  });
  useEffect(() => {
    const listener = (event: MessageEvent) => hear(event);
    const observer = new ResizeObserver(([entry]) => setRoom(entry!.contentRect.width));
    addEventListener("message", listener);
    observer.observe(stage.current!);
    return () => {
      removeEventListener("message", listener);
      observer.disconnect();
    };
  }, []);

  // A device that is wider than the pane is shown whole, and smaller.
  const scale = width && room > 0 ? Math.min(1, room / width) : 1;
  return (
    <div className="preview-stage" ref={stage}>
      <iframe
        ref={frame}
        title="Preview"
        src={source}
        sandbox={SANDBOX}
        referrerPolicy="no-referrer"
        style={{ width, height: `${100 / scale}%`, scale: `${scale}` }}
      />
    </div>
  );
}
