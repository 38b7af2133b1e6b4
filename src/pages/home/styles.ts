export const HOME_STYLES = `
body > header { padding-top: 1rem; font-weight: 400; letter-spacing: 0; }
.top { display: flex; align-items: center; gap: 0.75rem; }
.top .brand { margin-right: auto; color: var(--text); font-weight: 650; text-decoration: none; }
.top .who { min-width: 0; overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
.small, .top button { padding: 0.3rem 0.7rem; font-size: 0.875rem; white-space: nowrap; }
.tabs { display: flex; flex-wrap: wrap; column-gap: 1.4rem; margin-top: 0.5rem; border-bottom: 1px solid var(--line); }
.tabs a { padding: 0.55rem 0; margin-bottom: -1px; color: var(--muted); text-decoration: none; border-bottom: 2px solid transparent; }
.tabs a:hover, .tabs a[aria-current] { color: var(--text); }
.tabs a[aria-current] { border-color: var(--accent); font-weight: 600; }
.heading { display: flex; flex-wrap: wrap; align-items: baseline; justify-content: space-between; gap: 0 1rem; }
.heading + .muted { margin-top: 0; }
.heading > * { min-width: 0; }
.heading .actions { margin: 0 0 0.75rem; }
.inline { display: flex; gap: 0.5rem; margin: 0.75rem 0; }
.inline button { white-space: nowrap; }
.rows { list-style: none; margin: 0.75rem 0; padding: 0; background: var(--surface); border: 1px solid var(--line); border-radius: 10px; }
.rows li { display: flex; flex-wrap: wrap; align-items: center; gap: 0.4rem 1rem; padding: 0.7rem 1rem; }
.rows li + li { border-top: 1px solid var(--line); }
.rows .about { flex: 1 1 16rem; min-width: 0; }
.rows .title { margin-right: 0.35rem; font-weight: 580; text-decoration: none; }
.rows a.title:hover { text-decoration: underline; }
.rows small { display: block; }
.rows .actions { margin: 0; gap: 0.4rem; }
.empty { margin: 0.75rem 0; padding: 1.5rem 1rem; border: 1px dashed var(--line); border-radius: 10px; color: var(--muted); text-align: center; }
.danger { color: var(--bad); }
.primary.danger { background: var(--bad); border-color: var(--bad); color: var(--page); }
.totals { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(9.5rem, 100%), 1fr)); gap: 0.75rem; margin: 1rem 0; }
.totals .card { padding: 0.7rem 0.9rem; }
.figure { display: block; font-size: 1.35rem; font-weight: 620; font-variant-numeric: tabular-nums; }
.copy { white-space: pre-wrap; user-select: all; }
.text { white-space: pre-wrap; }
.choice { display: inline-block; margin: 0.75rem 1.25rem 0 0; font-weight: 400; }
.fields { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(11rem, 100%), 1fr)); gap: 0 0.75rem; }
tbody th { max-width: 20rem; font-weight: 580; }
@media (max-width: 30rem) {
  .tabs { column-gap: 0.85rem; font-size: 0.9rem; }
  h1 { font-size: 1.35rem; }
  th, td { padding-inline: 0.35rem; }
}
`;
