import * as fc from "fast-check";
import { expect, test } from "vitest";
import { formatBytes } from "../../src/protocol/limits.ts";
import { parseSize } from "../../src/protocol/sizes.ts";
import { createLinks, LINK_LIFETIME_SECONDS } from "../../src/storage/links.ts";
import { pageOf } from "../../src/tools/account/paging.ts";

const seeded = { seed: 1, numRuns: 200 };

test("the pages of a list hold each match once, in order", async () => {
  const words = fc.array(fc.constantFrom("Oak", "ash", "elm"), { maxLength: 3 });
  const property = fc.property(fc.array(words), words, fc.integer({ min: 1, max: 5 }), (all, wanted, most) => {
    const seen = [];
    for (let from = 0; from !== undefined; ) {
      const page = pageOf(all, { query: wanted.join("  ").toUpperCase(), from, most }, (item) => item.join(" "));
      seen.push(...page.items);
      from = page.next;
    }
    expect(seen).toEqual(all.filter((item) => wanted.every((word) => item.includes(word))));
  });
  await fc.assert(property, seeded);
});

test("a size reads back as it was shown", async () => {
  const property = fc.property(fc.integer({ min: 1024, max: 2 ** 45 }), (bytes) => {
    expect(Math.abs(parseSize(formatBytes(bytes)) / bytes - 1)).toBeLessThanOrEqual(0.05);
  });
  await fc.assert(property, seeded);
  for (const text of ["", "5", "0GB", "-1GB", "1,5GB", "GB"]) expect(parseSize(text)).toBeUndefined();
});

test("a link made through another ends no later than it, whatever lifetime is asked for", async () => {
  const links = createLinks("secret");
  const seconds = fc.integer({ min: 60, max: 2 * LINK_LIFETIME_SECONDS });
  const property = fc.property(seconds, seconds, fc.string(), (left, asked, subject) => {
    const expires = Math.floor(Date.now() / 1000) + left;
    const opened = links.open("file", links.until(expires).sign("file", subject, asked));
    expect([opened.subject, opened.expires <= expires]).toEqual([subject, true]);
  });
  await fc.assert(property, seeded);
});
