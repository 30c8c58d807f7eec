import { ArrowDown } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { Button } from "./Button";
import "./Following.css";

const NEAR_PX = 48;

const distanceToEnd = () => document.documentElement.scrollHeight - innerHeight - scrollY;
const toEnd = () => scrollTo(0, document.documentElement.scrollHeight);

interface Props {
  /** Stays at the foot of the window. */
  dock?: ReactNode;
  children: ReactNode;
}

/** Keeps the end of a growing page in view, until the reader scrolls up or opens something. */
export function Following({ dock, children }: Props) {
  const follows = useRef(true);
  const [isFar, setFar] = useState(false);

  useEffect(() => {
    let lastY = scrollY;
    function onScroll() {
      if (distanceToEnd() < NEAR_PX) follows.current = true;
      else if (scrollY < lastY) follows.current = false;
      lastY = scrollY;
      setFar(!follows.current && distanceToEnd() > innerHeight / 2);
    }
    const observer = new ResizeObserver(() => (follows.current ? toEnd() : onScroll()));
    observer.observe(document.body);
    addEventListener("scroll", onScroll);
    return () => {
      observer.disconnect();
      removeEventListener("scroll", onScroll);
    };
  }, []);

  function resume() {
    follows.current = true;
    toEnd();
  }

  return (
    <div className="following">
      <div onClickCapture={() => (follows.current = false)}>{children}</div>
      <div className="dock" onSubmitCapture={resume}>
        {isFar && (
          <Button icon={ArrowDown} onClick={resume}>
            Latest
          </Button>
        )}
        {dock}
      </div>
    </div>
  );
}
