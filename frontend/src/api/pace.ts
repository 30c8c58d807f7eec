import { focusManager } from "@tanstack/react-query";

const [QUICK, IN_USE, LEFT_ALONE] = [1000, 5000, 60_000];
const LEFT_ALONE_AFTER = 120_000;

let usedAt = Date.now();
const isLeftAlone = () => Date.now() - usedAt > LEFT_ALONE_AFTER;

/** Lists have no event stream, so they are read again this often while the tab is in view. */
export const refetchInterval = () => (isLeftAlone() ? LEFT_ALONE : IN_USE);

/** For what a runner is about to change. It may never come, so this slows down too. */
export const quickInterval = () => (isLeftAlone() ? LEFT_ALONE : QUICK);

function noteUse() {
  const isBack = isLeftAlone();
  usedAt = Date.now();
  if (isBack) focusManager.onFocus();
}

for (const input of ["pointermove", "pointerdown", "keydown", "wheel"]) {
  addEventListener(input, noteUse, { passive: true, capture: true });
}
