import { afterAll, expect, test } from "vitest";
import { startProduct } from "../support/product.ts";
import { download, succeed } from "./support.ts";

const product = await startProduct();
afterAll(() => product.stop());

async function show(code) {
  const reply = await product.callRaw("execute_python", { code });
  const result = reply.structuredContent;
  expect(result.status, result.stderr).toBe("ok");
  const images = reply.content.filter(({ type }) => type === "image");
  const displays = await Promise.all((result.displays ?? []).map(async (link) => String(await download(link))));
  return { ...result, reply, images, displays, text: result.stdout + (result.result ?? "") };
}

test("a progress bar leaves its last state, and the message among its redraws", async () => {
  const { stdout, stderr, cut } = await succeed(
    product,
    `import sys; from tqdm import tqdm
for n in tqdm(range(3000), mininterval=0, miniters=1, colour="green"):
    if n == 1500: tqdm.write("half way", file=sys.stderr)
    print(f"\\x1b[1mstep {n}\\x1b[0m", end="\\r")`,
  );
  expect([stdout, cut]).toEqual(["step 2999", undefined]);
  expect(stderr).toMatch(/^half way\n100%\|█+\| 3000\/3000 \[[^\n\r]*\n$/);
});

const STYLED =
  "pd.DataFrame({'site': ['a<b'], 'y': [0.256]}).style.format(precision=1, escape='html').highlight_max('y')";
const SVG = `<svg xmlns="http://www.w3.org/2000/svg"><text>label</text></svg>`;

// Code that names IPython gets IPython's `display`, so those rows come last.
test.each([
  [STYLED, "| site | y\n0 | a<b | 0.3", "<table"],
  [`display(${STYLED})`, "0 | a<b | 0.3", "background-color"],
  [
    "px.bar(x=['a', 'b'], y=[3, 4.5], title='Counts').show()",
    "title: Counts; x axis: x; y axis: y\n- bar; x: a, b; y: 3, 4.5",
    "plotly",
  ],
  ["px.imshow(np.eye(4))", "heatmap '0'; z (4 by 4): 16 values, from 0 to 1", "heatmap"],
  ["go.Figure(go.Sankey(link=dict(source=[0], target=[1], value=[8])))", "link.value: 8", "sankey"],
  ["go.Figure(go.Scatter(y=np.arange(100.0), name='rise'))", "scatter 'rise'; y: 100 values, from 0 to 99", "rise"],
  [
    "from IPython.display import HTML, SVG, Markdown\nHTML('<h1>Title</h1><p>a <b>b</b></p><script>c</script>')",
    "Title\na b",
    "<h1>",
  ],
  ["display(HTML('<p>é &amp; è</p>'))", "é & è", "é"],
  [`display(SVG('${SVG}'))`, "label", "<svg"],
  [`display(${STYLED})`, "0 | a<b | 0.3", "<table"],
  ["display(px.line(y=[1, 2]))", "y: 1, 2", "plotly"],
])("%s is readable text with a link", async (code, text, source) => {
  const shown = await show(code);
  expect(shown.text).toContain(text);
  expect(shown.displays).toEqual([expect.stringContaining(source)]);
});

test("a value whose repr is readable keeps it, with no link", async () => {
  const shown = await show("display(pd.DataFrame({'a': [1]}), Markdown('**b**')); object");
  expect([shown.text, shown.displays]).toEqual(["   a\n0  1\n**b**\n<class 'object'>", []]);
});

test.each([
  ["plt.plot([1, 2]); plt.savefig('a.png'); plt.close()", 1],
  ["plt.plot([1, 2]); plt.savefig('b.pdf'); plt.savefig('b.svg'); plt.close()", 2],
  ["plt.plot([1, 2]); plt.savefig('c.png'); plt.show()", 1],
  ["import PIL.Image; PIL.Image.new('RGB', (9, 9)).save('d.jpg')", 1],
  [`display(SVG('${SVG}'))`, 0],
  [`open("e.svg", "w").write('${SVG}')`, 1],
])("%s gives one image, and its files", async (code, files) => {
  const shown = await show(code);
  expect([shown.images.length, shown.files.length]).toEqual([1, files]);
});

test("large figures are scaled so that the whole reply is under 1 MB, and their links keep them whole", async () => {
  const { reply, images, figures } = await show(`print("x" * 99999)
for _ in range(3): plt.figure(figsize=(10, 10)); plt.imshow(np.random.rand(700, 700))`);
  expect(images).toHaveLength(3);
  expect(Buffer.byteLength(JSON.stringify(reply))).toBeLessThan(1_000_000);
  expect((await download(figures[0])).length).toBeGreaterThan(1_000_000);
});
