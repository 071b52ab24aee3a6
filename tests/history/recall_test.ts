import { assertEquals } from "@std/assert";
import { user } from "../support/builders.ts";
import { test } from "../support/scratch.ts";

test("recall ranks by any form of any word, and shows a clone's original", async (s) => {
  const cart = await s.logbook.create({ id: "cart" });
  await cart.append(user("Rounding the Café totals 购物车"));
  await cart.clone();
  await (await s.logbook.create({ id: "tax" })).append(user("The total tax"));
  const found = async (...words) => (await s.json(["recall", ...words])).map((hit) => hit.session);
  assertEquals(await found("rounded", "total", "zebra"), ["cart", "tax"]);
  assertEquals(await found("CAFE"), ["cart"]);
  assertEquals(await found("购物"), ["cart"]);
  assertEquals((await s.run(["recall", "zebra"])).code, 3);
});
