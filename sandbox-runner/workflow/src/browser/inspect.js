// Runs in a world of its own, where the page's scripts can neither see nor change it.
globalThis.reflex ??= (() => {
  const MOST = 5;

  const own = (element) =>
    element.localName +
    (element.id ? `#${element.id}` : "") +
    [...element.classList]
      .slice(0, 2)
      .map((name) => `.${name}`)
      .join("");

  /** Names an element by what it is and not by its position, which any edit would change. */
  function describe(element) {
    const holder = element.parentElement?.closest("[id], [class], header, nav, main, footer, form");
    return holder && !element.id ? `${own(holder)} ${own(element)}` : own(element);
  }

  const isClipped = (element) =>
    element !== document.body &&
    element !== null &&
    (getComputedStyle(element).overflowX !== "visible" || isClipped(element.parentElement));

  function overflow(elements) {
    const { scrollWidth, clientWidth } = document.scrollingElement ?? document.documentElement;
    if (scrollWidth <= clientWidth + 1) return [];
    const left = (element) => element.getBoundingClientRect().left + scrollX;
    const boxSticksOut = (element) =>
      element.getBoundingClientRect().right + scrollX > clientWidth + 1;
    const textSticksOut = (element) =>
      left(element) + element.scrollWidth > clientWidth + 1 && !isClipped(element);
    const free = elements.filter((element) => getComputedStyle(element).position !== "fixed");
    const culprit =
      free.find((element) => boxSticksOut(element) && !isClipped(element.parentElement)) ??
      free.findLast(textSticksOut) ??
      document.documentElement;
    const element = describe(culprit);
    const summary = `The page scrolls sideways: ${element} makes it ${scrollWidth} px wide in a window of ${clientWidth} px`;
    return [{ rule: "overflow", element, summary, detail: culprit.cloneNode().outerHTML }];
  }

  function cutText(elements) {
    const isCut = (element) => {
      // Text for screen readers is cut to one pixel on purpose.
      if (element.clientWidth <= 1 || element.scrollWidth <= element.clientWidth + 1) return false;
      const { overflowX, textOverflow } = getComputedStyle(element);
      const isText = element.childElementCount === 0 && element.textContent.trim() !== "";
      return isText && overflowX === "hidden" && textOverflow === "clip";
    };
    return elements
      .filter(isCut)
      .slice(0, MOST)
      .map((cut) => ({
        rule: "cut-text",
        element: describe(cut),
        summary: `Text is cut off in ${describe(cut)}: it needs ${cut.scrollWidth} px and has ${cut.clientWidth}`,
        detail: cut.textContent.trim().slice(0, 300),
      }));
  }

  return {
    layout() {
      const elements = [...(document.body?.querySelectorAll("*") ?? [])];
      return [...overflow(elements), ...cutText(elements)];
    },

    async accessibility() {
      const { violations } = await globalThis.axe.run(document, {
        runOnly: ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"],
        resultTypes: ["violations"],
        elementRef: true,
        iframes: false,
        preload: false,
      });
      return violations.map(({ id, impact, help, helpUrl, nodes }) => {
        const element = describe(nodes[0].element);
        const others = nodes.length > 1 ? ` and ${nodes.length - 1} more` : "";
        const examples = nodes.slice(0, MOST).map((node) => node.html);
        return {
          rule: id,
          element,
          summary: `${help} (axe rule ${id}, ${impact}): ${element}${others}`,
          detail: [nodes[0].failureSummary, ...examples, helpUrl].join("\n"),
        };
      });
    },

    /** Where to click, or why a person could not. */
    point(node) {
      let element = node instanceof Element ? node : node.parentElement;
      if (element.matches("option")) return "Give an option's name as the text for its list";
      if (element.matches(":disabled")) return "It is disabled";
      // A styled checkbox is often hidden behind its label.
      if (element.matches("[type=checkbox], [type=radio]")) element = element.labels[0] ?? element;
      element.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
      const box = [...element.getClientRects()].find(({ width, height }) => width * height > 0);
      if (!box) return "It takes up no space";
      const [x, y] = [box.left + box.width / 2, box.top + box.height / 2];
      const hit = element.getRootNode().elementFromPoint(x, y);
      if (!hit) return "It is outside the window";
      const isReached = element.contains(hit) || hit.contains(element);
      return isReached ? { x, y } : `It is covered by ${describe(hit)}`;
    },

    /** Says whether the text is still to be typed, or why it cannot be. */
    prepare(element, text) {
      if (element.disabled || element.readOnly) return "It cannot be changed";
      const isList = element instanceof HTMLSelectElement;
      const isField = element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement;
      if (!isList && !isField && !element.isContentEditable) return "It takes no text";
      element.focus();
      if (isList || /^(date|time|month|week|color|range)/.test(element.type)) {
        const option = isList && [...element.options].find(({ label }) => label.trim() === text);
        if (isList && !option) return "It has no such option";
        element.value = option ? option.value : text;
        for (const name of ["input", "change"]) {
          element.dispatchEvent(new Event(name, { bubbles: true }));
        }
        return false;
      }
      if (isField) element.select();
      else getSelection().selectAllChildren(element);
      return true;
    },

    /** The whole lines in which the page first shows these words, if it does. */
    shows(words) {
      const lines = (document.body?.innerText ?? "").split("\n");
      const tidy = lines.map((line) => line.replace(/\s+/g, " ").trim()).filter(Boolean);
      const page = `\n${tidy.join("\n")}\n`;
      const at = page.replaceAll("\n", " ").indexOf(words);
      if (at < 0) return null;
      const [start, end] = [page.lastIndexOf("\n", at), page.indexOf("\n", at + words.length)];
      return { path: location.pathname, lines: page.slice(start + 1, end) };
    },

    painted: () =>
      new Promise((resolve) => {
        requestAnimationFrame(() => setTimeout(resolve));
        setTimeout(resolve, 1000);
      }),
  };
})();
