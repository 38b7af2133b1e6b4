/**
 * Plain elements need no class. The classes are `card`, `grid` (of cards), `scroll` (around a wide table), `number`
 * (a cell), `muted`, `actions` (a row of buttons), `button`, `primary`, and `badge` or `notice` with `good`, `warn` or `bad`.
 */
export const BASE_STYLES = `
:root {
  color-scheme: light dark;
  --page: light-dark(#fbfbfa, #141517);
  --surface: light-dark(#ffffff, #1c1e21);
  --sunken: light-dark(#f2f2f0, #25282c);
  --line: light-dark(#dededa, #35393f);
  --text: light-dark(#1c1d1f, #e6e7e9);
  --muted: light-dark(#5f636a, #a0a5ad);
  --accent: light-dark(#2457c5, #8ab0ff);
  --good: light-dark(#17703c, #6fd198);
  --warn: light-dark(#8a5800, #e9b857);
  --bad: light-dark(#b3261e, #ff948c);
}
* { box-sizing: border-box; }
[hidden] { display: none !important; }
body { margin: 0; background: var(--page); color: var(--text); font: 16px/1.55 system-ui, sans-serif; }
body > header, main { max-width: 64rem; margin: 0 auto; padding: 0 clamp(1rem, 4vw, 2rem); }
body.narrow > header, body.narrow main { max-width: 36rem; }
body > header { padding-top: 1.5rem; color: var(--muted); font-weight: 600; letter-spacing: 0.02em; }
main { padding-bottom: 4rem; overflow-wrap: anywhere; }
h1, h2, h3 { line-height: 1.25; font-weight: 620; }
h1 { font-size: 1.6rem; margin: 1.25rem 0 0.75rem; }
h2 { font-size: 1.2rem; margin: 2.25rem 0 0.75rem; }
h3 { font-size: 1rem; margin: 1.5rem 0 0.5rem; }
a { color: var(--accent); }
:focus-visible { outline: 2px solid var(--accent); outline-offset: 2px; }
img, svg { max-width: 100%; height: auto; }
figure { margin: 1rem 0; }
figcaption, small, dt, .muted { color: var(--muted); }
code, pre { font: 0.875em/1.5 ui-monospace, SFMono-Regular, Menlo, Consolas, monospace; }
code { background: var(--sunken); border-radius: 4px; padding: 0.1em 0.35em; }
pre { background: var(--sunken); border-radius: 8px; padding: 0.9rem 1rem; overflow-x: auto; }
pre code { background: none; padding: 0; font-size: inherit; }
dl { display: grid; grid-template-columns: max-content minmax(0, 1fr); gap: 0.4rem 1.25rem; }
dd { margin: 0; }
summary { cursor: pointer; }
.scroll { overflow-x: auto; }
table { width: 100%; border-collapse: collapse; font-size: 0.925rem; overflow-wrap: break-word; }
th, td { padding: 0.45rem 0.7rem; border-bottom: 1px solid var(--line); text-align: left; vertical-align: top; }
thead th { color: var(--muted); font-weight: 560; white-space: nowrap; }
.number { text-align: right; font-variant-numeric: tabular-nums; white-space: nowrap; }
.card { background: var(--surface); border: 1px solid var(--line); border-radius: 10px; padding: 1rem 1.25rem; }
.card > :first-child { margin-top: 0; }
.card > :last-child { margin-bottom: 0; }
.grid { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(11rem, 100%), 1fr)); gap: 0.75rem; }
label { display: block; margin: 1rem 0 0.35rem; font-weight: 560; }
input, textarea, button, .button { font: inherit; color: inherit; border: 1px solid var(--line); border-radius: 8px; }
input:not([type=checkbox], [type=radio]), textarea { width: 100%; padding: 0.55rem 0.7rem; background: var(--surface); }
button, .button { display: inline-block; padding: 0.55rem 1.1rem; background: var(--surface); text-decoration: none; cursor: pointer; }
button:disabled { opacity: 0.5; cursor: default; }
.primary { background: var(--accent); border-color: var(--accent); color: var(--page); font-weight: 560; }
.actions { display: flex; flex-wrap: wrap; gap: 0.6rem; margin: 1.25rem 0; }
progress { width: 100%; accent-color: var(--accent); }
.badge, .notice { --tone: var(--muted); background: color-mix(in srgb, var(--tone) 12%, transparent); }
.badge { padding: 0.1rem 0.55rem; border-radius: 1rem; color: var(--tone); font-size: 0.8rem; font-weight: 600; white-space: nowrap; }
.notice { padding: 0.7rem 1rem; border-left: 3px solid var(--tone); border-radius: 4px; }
.good { --tone: var(--good); }
.warn { --tone: var(--warn); }
.bad { --tone: var(--bad); }
@media (max-width: 30rem) {
  dl { grid-template-columns: minmax(0, 1fr); gap: 0; }
  dd { margin-bottom: 0.6rem; }
}
`;
