// Design Mode, inside the previewed page: pick an element, describe it, and try changes on it.
// It shares the page with the application, so the workspace trusts nothing that it sends.
/* global reflex */

const STYLES = `color background-color font-family font-size font-weight line-height text-align
  padding-top padding-right padding-bottom padding-left margin-top margin-right margin-bottom
  margin-left gap border-radius border display width height`.split(/\s+/);
const MAX_MAP_LENGTH = 4 << 20;
const MARK = "\u200b";

let isPicking = false;
let picked;
let picks = 0;
/** By element, how to take back what has been tried on it. */
const trials = new Map();

function outline(style) {
  const box = document.createElement("reflex-outline");
  box.style.cssText = `all:initial;position:fixed;z-index:2147483647;pointer-events:none;
    box-sizing:border-box;border-radius:2px;${style}`;
  return { box, element: undefined };
}
const hovered = outline("outline:1px solid #6d65ff;background:#6d65ff1f");
const selected = outline("outline:2px solid #6d65ff;box-shadow:0 0 0 3px #ffffffb0");

function draw() {
  for (const { box, element } of [hovered, selected]) {
    // The tint would falsify a colour that is being tried.
    const isInTheWay = box === hovered.box && element === picked;
    if (!isPicking || !element?.isConnected || isInTheWay) {
      box.remove();
      continue;
    }
    const { top, left, width, height } = element.getBoundingClientRect();
    for (const [side, pixels] of Object.entries({ top, left, width, height }))
      box.style[side] = `${pixels}px`;
    if (!box.isConnected) document.documentElement.append(box);
  }
  if (isPicking) requestAnimationFrame(draw);
}

function selectorOf(element) {
  const parts = [];
  for (let at = element; at && at !== document.documentElement; at = at.parentElement) {
    if (at.id) return [`#${CSS.escape(at.id)}`, ...parts].join(" > ");
    const twins = [...at.parentNode.children].filter((it) => it.localName === at.localName);
    const place = twins.length > 1 ? `:nth-of-type(${twins.indexOf(at) + 1})` : "";
    parts.unshift(at.localName + place);
  }
  return parts.join(" > ") || "html";
}

/** Its own text, if all of it is in text nodes that stand together. */
function textNodesOf(element) {
  const nodes = [...element.childNodes].filter((node) => node.nodeType !== Node.COMMENT_NODE);
  const isText = (node) => node.nodeType === Node.TEXT_NODE;
  const hasWords = (node) => isText(node) && node.data.trim();
  const run = nodes.slice(nodes.findIndex(hasWords), nodes.findLastIndex(hasWords) + 1);
  return run.every(isText) ? run : [];
}

/** React 19 keeps the stack at which an element was made. The workspace maps it to the source. */
async function frameOf(error) {
  const frames = [...(error?.stack ?? "").matchAll(/(https?:\/\/\S+?):(\d+):(\d+)\)?$/gm)];
  const isOwn = ([, url]) => url.startsWith(`${location.origin}/`) && !url.includes("node_modules");
  const [, url, line, column] = frames.find(isOwn) ?? [];
  if (!url) return undefined;
  const read = async (address) => (await fetch(address)).text();
  const frame = { url, line: Number(line), column: Number(column) };
  try {
    const [, address] = /\/\/# sourceMappingURL=(\S+)\s*$/.exec(await read(url));
    const map = await read(new URL(address, url));
    return map.length > MAX_MAP_LENGTH ? frame : { ...frame, map };
  } catch {
    return frame;
  }
}

async function originOf(element) {
  const fiber = element[Object.keys(element).find((key) => key.startsWith("__reactFiber$"))];
  if (fiber) {
    const owners = [];
    for (let at = fiber; at && owners.length < 12; at = at._debugOwner) owners.push(at);
    const names = owners.slice(1).map(({ type, name }) => type?.displayName ?? type?.name ?? name);
    const components = names.filter(Boolean);
    // A library's component has no source here, but the place that uses it does.
    for (const { _debugSource: source, _debugStack: stack } of owners) {
      if (source) return { components, source: `${source.fileName}:${source.lineNumber}` };
      const frame = await frameOf(stack);
      if (frame) return { components, frame };
    }
    return { components };
  }
  const svelte = element.__svelte_meta?.loc;
  if (svelte) return { source: `${svelte.file}:${svelte.line}` };
  return { source: element.__vueParentComponent?.type.__file };
}

async function pick(element) {
  if (picked) takeBack(picked);
  picked = selected.element = element;
  const number = ++picks;
  const computed = getComputedStyle(element);
  const texts = textNodesOf(element).map((node) => node.data);
  const description = {
    tag: element.localName,
    page: location.pathname + location.hash,
    selector: selectorOf(element),
    html: element.outerHTML.slice(0, 2000),
    text: texts.length > 0 ? texts.join("").replaceAll(MARK, "").trim() : undefined,
    styles: Object.fromEntries(STYLES.map((name) => [name, computed.getPropertyValue(name)])),
  };
  const origin = await originOf(element);
  if (number === picks) reflex.send({ type: "picked", ...description, ...origin });
}

function tryOn(element, { text, ...styles }) {
  takeBack(element);
  const undo = [];
  for (const [name, value] of Object.entries(styles)) {
    const { style } = element;
    const before = [style.getPropertyValue(name), style.getPropertyPriority(name)];
    style.setProperty(name, value, "important");
    // Unless the application has set it anew meanwhile.
    undo.push(() => style.getPropertyPriority(name) && style.setProperty(name, ...before));
  }
  // The nodes stay, since a framework may hold on to them. The mark tells a trial from the same
  // words once the application has written them.
  for (const [index, node] of (text === undefined ? [] : textNodesOf(element)).entries()) {
    const [before, tried] = [node.data, (index === 0 ? text : "") + MARK];
    node.data = tried;
    undo.push(() => node.data === tried && (node.data = before));
  }
  trials.set(element, undo);
}

function takeBack(element) {
  trials.get(element)?.forEach((undo) => undo());
  trials.delete(element);
}

/** By number, the trials that stay until the agent has had its turn at them. */
const kept = new Map();

function keep({ trial }) {
  kept.set(trial, trials.get(picked) ?? []);
  trials.delete(picked);
  picked = selected.element = undefined;
}

/** For an application that does not follow its files by itself. */
async function refresh() {
  const isHot =
    document.querySelector('script[src*="@vite/client"], script[src*="/_next/"]') ||
    Object.keys(window).some((name) => /^(webpack|parcel|rspack)HotUpdate/.test(name));
  if (isHot) return;
  const used = performance.getEntriesByType("resource").filter(({ name, initiatorType }) => {
    return name.startsWith(`${location.origin}/`) && /^(link|script|css|img)$/.test(initiatorType);
  });
  const addresses = [location.href, ...used.map(({ name }) => name)];
  await Promise.allSettled(addresses.map((address) => fetch(address, { cache: "reload" })));
  location.reload();
}

const ORDERS = {
  pick({ on }) {
    const starts = on && !isPicking;
    isPicking = on;
    if (starts) draw();
  },
  parent: () => picked?.parentElement && pick(picked.parentElement),
  try: ({ edits }) => picked && tryOn(picked, edits),
  drop() {
    takeBack(picked);
    picked = selected.element = undefined;
  },
  resume({ selector, edits }) {
    picked = selected.element = document.querySelector(selector);
    if (picked) tryOn(picked, edits);
  },
  keep,
  release({ trial }) {
    kept.get(trial)?.forEach((undo) => undo());
    kept.delete(trial);
  },
  refresh,
};
reflex.listen((order) => ORDERS[order.type]?.(order));

const PRESSES = ["pointerdown", "pointerup", "mousedown", "mouseup", "click", "dblclick", "submit"];
for (const type of PRESSES) {
  const hold = (event) => {
    if (!isPicking) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    // A disabled control gets no click. The keyboard gives one with no pointer.
    const isChoice = type === "pointerup" || (type === "click" && event.detail === 0);
    if (isChoice) pick(event.target);
  };
  addEventListener(type, hold, true);
}
addEventListener("pointerover", ({ target }) => (hovered.element = target), true);
addEventListener("pointerout", () => (hovered.element = undefined), true);
addEventListener("keydown", ({ key }) => {
  if (isPicking && key === "Escape") reflex.send({ type: "escape" });
});
