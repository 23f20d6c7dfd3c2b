import { rpc } from "./api.js";
import { ask, button, copyable } from "./controls.js";
import { h } from "./dom.js";
import { day, number, shortened } from "./format.js";
import { isAdmin, live } from "./live.js";
import { pagedList } from "./region.js";
import { sinceOf, startChoice } from "./start.js";
import { badge, empty, field, heading, lines, own, table } from "./widgets.js";

/** What most wallets look ahead unless they are told otherwise. */
const USUAL_GAP = 20;

/** @type {import("./region.js").Place} */
const place = { filters: {}, cursors: [] };

/** @param {Item} item */
const relabel = ({ watch, label = "" }) => ask("Change the label",
  [field("Label", h("input", { name: "label", value: label }), "Payments that are already reported keep their label."), copyable("the item", watch)],
  h("button", "primary", "Save"), async (values) => {
    await rpc("relabel", { item: watch, label: values.label.trim() });
    return "The label is changed.";
  });

/** @param {Item} item */
const rescan = ({ watch }) => ask("Scan again", [h("p", "", h("code", "", watch)), startChoice()],
  h("button", "primary", "Rescan"), async (values) => {
    await rpc("rescan", { item: watch, since: sinceOf(values) });
    return "The rescan has begun.";
  });

/** @param {Item} item */
const remove = ({ watch }) => ask("Stop watching this?",
  [h("p", "", h("code", "", watch)), h("p", "muted", "New payments to it will not be reported. No coins are moved.")],
  h("button", "danger", "Stop watching"), async () => {
    await rpc("unwatch", { items: watch });
    return "It is no longer watched.";
  });

/** @param {Item} item */
const describe = ({ watch, label, branches, gap_limit: gap }) => [
  lines(own(label) || (branches ? "Wallet" : "No label"), h("code", { title: watch }, watch)),
  gap !== undefined && h("small", gap > USUAL_GAP ? "badge warn" : "muted",
    `The spending wallet needs a gap limit of ${number(Math.max(gap, USUAL_GAP))}`),
];

/** @param {Item} item */
const span = ({ since, until }) =>
  lines(typeof since === "number" ? `Block ${number(since)}` : day(since), until && `until ${day(until)}`);

/** @param {Item} item */
const scan = ({ scanned }) => (live.status.synced || scanned >= live.status.height
  ? badge("good", "Up to date") : badge("busy", `At block ${number(scanned)}`));

/** @param {Item} item */
const actions = (item) => isAdmin() && h("div", "actions", Object.entries({ Relabel: relabel, Rescan: rescan, Remove: remove })
  .map(([text, action]) => button(text, () => action(item), { className: "small", ariaLabel: `${text} ${item.label ?? shortened(item.watch)}` })));

export function watching() {
  const add = () => isAdmin() && h("a", { className: "button primary", href: "#watching/add" }, "Watch something");
  return [heading("Watching", add()), pagedList({
    place,
    filters: field("Search", h("input", { name: "search", type: "search", spellcheck: false, placeholder: "Label, address or descriptor" })),
    /** @returns {Promise<Item[]>} */
    load: (filters, limit, after) => rpc("list", { ...filters, limit, after }),
    cursorOf: ({ watch }) => watch,
    draw: (items) => h("div", "stacking", table(items, [
      ["Item", "main", describe], ["Since", "wide", span], ["Scan", "", scan], ["", "end", actions],
    ])),
    drawEmpty: () => empty("watching", "Nothing is watched yet", "An address or a wallet can be added with full access.", add()),
  })];
}
