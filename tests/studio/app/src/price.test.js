import assert from "node:assert/strict";
import { test } from "node:test";
import { price } from "./price.js";

test("a price has two decimals", () => {
  assert.equal(price(650), "€6.50");
});
