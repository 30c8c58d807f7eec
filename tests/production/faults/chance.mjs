// Choices that follow from a seed.

import { hash } from "node:crypto";

/** Each `name` has its own sequence, so that one part's timing does not shift another's choices. */
export function chance(seed, name) {
  let drawn = 0;
  const next = () => hash("sha256", `${seed}/${name}/${drawn++}`, "buffer").readUInt32BE() / 2 ** 32;
  const below = (limit) => Math.floor(next() * limit);
  return {
    below,
    happens: (probability) => next() < probability,
    pick: (items) => items[below(items.length)],
  };
}
