// The operator's pages: nodes, users, keys and limits.
import { html } from "hono/html";
import type { KeyListing } from "../../protocol/keys.ts";
import { formatBytes } from "../../protocol/limits.ts";
import { formatDuration } from "../../protocol/sizes.ts";
import type { LabUsage, NodeLoad, Usage, UserLimits } from "../../protocol/usage.ts";
import { badge, count, type Markup, type Page } from "../layout.ts";
import { type Refusal, refusalNotice } from "./forms.ts";
import { heading, tokenField, when } from "./frame.ts";
import { type OtherPages, pager, type Row, rowList, searchForm } from "./list.ts";
import { usageFigures } from "./overview.ts";

export const OPERATOR_PATHS = {
  keys: "/operator/keys",
  user: (user: string) => `/operator/users/${user}`,
  revoke: (id: string) => `/operator/keys/${id}/revoke`,
};

function nodeRow({ name, id, online, cores, running_jobs, connected_at }: NodeLoad): Row {
  return {
    title: name,
    badge: online ? badge("good", "online") : badge("warn", "offline"),
    facts: [`${count(running_jobs, "job")} on ${count(cores, "core")}`, html`connected ${when(connected_at)}`, id],
  };
}

function userRow(usage: Usage): Row {
  const { user, limits, running_jobs, last_used_at } = usage;
  const isOver = usage.storage_bytes > (limits.storage_bytes ?? Infinity);
  return {
    title: user,
    href: OPERATOR_PATHS.user(user),
    badge: html`${isOver && badge("bad", "over the limit")} ${running_jobs > 0 && badge("warn", `${count(running_jobs, "job")} running`)}`,
    facts: [
      `${formatBytes(usage.storage_bytes)}${limits.storage_bytes ? ` of ${formatBytes(limits.storage_bytes)}` : " stored"}`,
      count(usage.runs, "run"),
      `${formatDuration(usage.compute_seconds)} of compute`,
      last_used_at ? html`last used ${when(last_used_at)}` : "no use yet",
      limits.memory_bytes !== null && `up to ${formatBytes(limits.memory_bytes)} of memory`,
      limits.cores !== null && `up to ${count(limits.cores, "core")}`,
    ],
    links: [{ label: "Limits and keys", href: OPERATOR_PATHS.user(user) }],
  };
}

const keyRow = ({ id, user, kind, created_at }: KeyListing): Row => ({
  title: user,
  badge: kind === "node" && badge("plain", "node"),
  facts: [html`key <code>${id}</code>`, html`made ${when(created_at)}`],
  links: [{ label: "Revoke", href: OPERATOR_PATHS.revoke(id), tone: "danger" }],
});

/** One page of a list, after its search. */
type Shown<Item> = OtherPages & { items: Item[]; query: string };

export function labPage({ users, nodes }: LabUsage, shown: Shown<Usage>): Page {
  const stored = users.reduce((sum, { storage_bytes }) => sum + storage_bytes, 0);
  const body = html`${heading("Your lab", [{ label: "Add a user or a node", href: OPERATOR_PATHS.keys, tone: "primary" }])}
<h2>Nodes</h2>${rowList(nodes.map(nodeRow), "No node has connected yet. Make a node key, and run fermiac node with it.")}
<div class="heading"><h2>Users</h2><span class="muted">${count(users.length, "user")}, ${formatBytes(stored)} in all</span></div>
${searchForm("Search users", shown.query)}${rowList(shown.items.map(userRow), "No user matches.")}${pager(shown)}`;
  return { title: "Your lab", body };
}

export interface FormState {
  formToken: string;
  /** What was typed, and why it was refused. */
  typed?: Record<string, string>;
  refusal?: Refusal;
}

const NO_KEYS = "No key has been made here. The owner's key and the first node's are in the state folder.";

export function keysPage(shown: Shown<KeyListing>, { formToken, typed, refusal }: FormState): Page {
  const body = html`${heading("Keys")}${refusalNotice(refusal)}
<form method="post" class="card">${tokenField(formToken)}
<div><strong>Make a key.</strong> A new name makes a new user.</div>
<label for="user">Name</label>
<input id="user" name="user" value="${typed?.user}" required maxlength="64" pattern="[A-Za-z0-9_\\-]+" title="Letters, digits, _ and -" autocomplete="off">
<label class="choice"><input type="radio" name="kind" value="user" checked> For a user</label>
<label class="choice"><input type="radio" name="kind" value="node"> For a node, which can read every user's data</label>
<div class="actions"><button class="primary">Make key</button></div></form>
${searchForm("Search keys", shown.query)}${rowList(shown.items.map(keyRow), shown.query ? "No key matches." : NO_KEYS)}${pager(shown)}`;
  return { title: "Keys", body };
}

export function newKeyPage({ user, kind, key }: KeyListing & { key: string }, origin: string): Page {
  const use =
    kind === "node"
      ? html`<p>On the machine that will compute:</p><pre class="copy">fermiac node --url ${origin} --token ${key}</pre>`
      : html`<p>Send it to them with this server's address, <code>${origin}</code>. Signing in there shows how to connect an app.</p>`;
  const body = html`<h1>A key for ${user}</h1><p class="notice warn">Copy it now. It cannot be shown again.</p>
<pre class="copy" id="new-key">${key}</pre>${use}
<p class="actions"><a class="button" href="${OPERATOR_PATHS.keys}">Done</a></p>`;
  return { title: `A key for ${user}`, body };
}

/** The limits as the form first shows them. */
export const limitTexts = ({ storage_bytes, memory_bytes, cores }: UserLimits): Record<keyof UserLimits, string> => ({
  storage_bytes: storage_bytes ? formatBytes(storage_bytes) : "",
  memory_bytes: memory_bytes ? formatBytes(memory_bytes) : "",
  cores: cores ? String(cores) : "",
});

export function userPage(usage: Usage, keys: KeyListing[], { formToken, typed, refusal }: FormState): Page {
  const values = typed ?? limitTexts(usage.limits);
  const field = (name: keyof UserLimits, label: string, example: string): Markup =>
    html`<div><label for="${name}">${label}</label><input id="${name}" name="${name}" value="${values[name]}" placeholder="No limit" autocomplete="off"><small>Such as ${example}</small></div>`;
  const body = html`${heading(usage.user)}
<p class="muted">${usage.last_used_at ? html`Last used ${when(usage.last_used_at)}` : "No use yet"}</p>${usageFigures(usage)}
<h2>Limits</h2>${refusalNotice(refusal)}
<p class="muted">Memory and cores are for all of their work on one node together. Past the storage limit they can still read and delete.</p>
<form method="post">${tokenField(formToken)}
<div class="fields">${field("storage_bytes", "Storage", "20 GB")}${field("memory_bytes", "Memory", "4 GB")}${field("cores", "Cores", "2")}</div>
<div class="actions"><button class="primary">Save limits</button></div></form>
<h2>Keys</h2>${rowList(keys.map(keyRow), usage.user === "owner" ? NO_KEYS : "They have no key, so they cannot sign in.")}`;
  return { title: usage.user, body };
}
