import { type Range, useWindowVirtualizer } from "@tanstack/react-virtual";
import {
  type ComponentProps,
  type ReactNode,
  useCallback,
  useLayoutEffect,
  useMemo,
  useRef,
  useState,
} from "react";

/** A list no taller than this is in the page whole, where the browser's search finds all of it. */
const WHOLE_PX = 8000;
/** Of a taller one, this much is kept ready on each side of the window. */
const READY_PX = 600;

interface Props<T> extends Omit<ComponentProps<"div">, "children"> {
  items: T[];
  /** A guess at an item's height, in pixels. */
  heightOf: (item: T) => number;
  keyOf?: (item: T) => string | number;
  children: (item: T, index: number) => ReactNode;
}

/** A list that scrolls with the page, and holds only the items near the window. */
export function VirtualList<T>({ items, heightOf, keyOf, children, ...rest }: Props<T>) {
  const list = useRef<HTMLDivElement>(null);
  const [top, setTop] = useState(0);

  useLayoutEffect(() => {
    const locate = () =>
      setTop(Math.round((list.current?.getBoundingClientRect().top ?? 0) + scrollY));
    locate();
    const observer = new ResizeObserver(() => requestAnimationFrame(locate));
    observer.observe(document.body);
    return () => observer.disconnect();
  }, []);

  const rangeExtractor = useCallback(
    ({ startIndex, endIndex }: Range) => {
      /** The last index that `pixels` reach from an index, going one way. */
      function reach(from: number, step: number, pixels: number) {
        let index = from;
        while (pixels > 0 && index + step in items) pixels -= heightOf(items[(index += step)]!);
        return index;
      }
      const isShort = reach(-1, 1, WHOLE_PX) === items.length - 1;
      const first = isShort ? 0 : reach(startIndex, -1, READY_PX);
      const last = isShort ? items.length - 1 : reach(endIndex, 1, READY_PX);
      return Array.from({ length: last - first + 1 }, (_, offset) => first + offset);
    },
    [items, heightOf],
  );
  const getItemKey = useCallback(
    (index: number) => keyOf?.(items[index]!) ?? index,
    [items, keyOf],
  );
  const virtualizer = useWindowVirtualizer({
    count: items.length,
    estimateSize: (index) => heightOf(items[index]!),
    getItemKey,
    rangeExtractor,
    scrollMargin: top,
    useFlushSync: false,
    useAnimationFrameWithResizeObserver: true,
  });

  const shown = virtualizer.getVirtualItems();
  const style = {
    overflowAnchor: "none",
    paddingTop: (shown[0]?.start ?? top) - top,
    paddingBottom: virtualizer.getTotalSize() + top - (shown.at(-1)?.end ?? top),
  } as const;
  return (
    <div ref={list} style={style} {...rest}>
      {shown.map(({ key, index }) => (
        <div key={key} data-index={index} ref={virtualizer.measureElement}>
          <Item item={items[index]!} index={index} render={children} />
        </div>
      ))}
    </div>
  );
}

/** Scrolling renders only the items that come into the list. */
function Item<T>({
  item,
  index,
  render,
}: {
  item: T;
  index: number;
  render: Props<T>["children"];
}) {
  return useMemo(() => render(item, index), [item, index, render]);
}

/** Cuts a long run of small things, such as lines, into the items of a list. */
export function inBlocks<T>(things: T[], size: number): T[][] {
  return Array.from({ length: Math.ceil(things.length / size) }, (_, index) =>
    things.slice(index * size, (index + 1) * size),
  );
}
