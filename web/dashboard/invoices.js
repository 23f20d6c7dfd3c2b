import { rpc } from "./api.js";
import { ask, button } from "./controls.js";
import { h } from "./dom.js";
import { btc, capitalized, counted, moment, parseSats, shortened } from "./format.js";
import { checkoutLink, invoiceState } from "./invoice.js";
import { isAdmin, live } from "./live.js";
import { pagedList } from "./region.js";
import { empty, field, heading, lines, own, select, table } from "./widgets.js";

const STATES = ["open", "processing", "settled", "expired", "cancelled"];
const MOST_WALLETS = 100;
const ADDRESS_TYPES = { "Native SegWit": "wpkh(KEY)", "Taproot": "tr(KEY)", "Nested SegWit": "sh(wpkh(KEY))", "Legacy": "pkh(KEY)" };

/** @type {import("./region.js").Place} */
const place = { filters: {}, cursors: [] };

/**
 * A bare key stands for every address type, and only its owner knows which one their wallet shows.
 * @param {Item} item
 * @returns {[descriptor: string, name: string][]}
 */
function sourcesOf({ watch, label, can_invoice }) {
  const name = [label, shortened(watch)].filter(Boolean).join(" · ");
  if (can_invoice) return [[watch, name]];
  if (!/^[xt]pub\w+$/.test(watch)) return [];
  return Object.entries(ADDRESS_TYPES).map(([type, shape]) => [shape.replace("KEY", `${watch}/0/*`), `${type} · ${name}`]);
}

/** An `invoice` token may not list the wallets, so it has to name one. */
async function walletField() {
  if (!isAdmin()) return field("Wallet (optional)", h("input", { name: "wallet" }), "Its label, if there are several.");
  /** @type {Item[]} */
  const wallets = await rpc("list", { wallets: true, limit: MOST_WALLETS });
  const sources = wallets.flatMap(sourcesOf);
  if (!sources.length) return h("p", "notice warn", "Each invoice takes a fresh address, so first watch a wallet's descriptor.");
  if (sources.length === 1) return null;
  return field("Wallet", Object.assign(select("wallet", [["", "Choose…"], ...sources]), { required: true }));
}

async function create() {
  ask("New invoice", [
    await walletField(),
    h("div", "split",
      field("Amount", h("input", { name: "amount", required: true, inputMode: "decimal", autofocus: true })),
      field("Unit", select("unit", [["sats", "sats"], ["BTC", "BTC"]]))),
    field("Label (optional)", h("input", { name: "label" }), "The customer sees this."),
    h("div", "split",
      field("Order (optional)", h("input", { name: "order" })),
      field("Expires in", select("expires_in", [[900, "15 minutes"], [3600, "1 hour"], [86400, "1 day"], [604800, "1 week"]]))),
    field("Return URL (optional)", h("input", { name: "return_url", type: "url", placeholder: "https://" })),
  ], h("button", "primary", "Make invoice"), async ({ amount, unit, expires_in, ...rest }) => {
    /** @type {Invoice} */
    const made = await rpc("invoice", { ...rest, sats: parseSats(amount, unit), expires_in: Number(expires_in) });
    location.hash = `#invoices/${made.invoice}`;
    return `The invoice for ${counted(made.sats, "sat")} is ready.`;
  });
}

/** @param {Invoice[]} rows */
const draw = (rows) => table(rows, [
  ["Invoice", "main", ({ invoice, label, order, created }) => lines(
    h("a", { href: `#invoices/${invoice}` }, own(label) || `Invoice ${invoice.slice(0, 8)}`),
    [order && ["Order ", own(order), " · "], moment(created)])],
  ["State", "wide", invoiceState],
  ["BTC", "end", (row) => [h("span", "sum", btc(row.sats)), h("div", "narrow", invoiceState(row))]],
  ["", "wide end", (row) => checkoutLink(row, "small")],
]);

export function invoices() {
  const add = () => live.session.scope !== "read" && button("New invoice", create, { className: "primary" });
  return [heading("Invoices", add()), pagedList({
    place,
    filters: [
      field("Order", h("input", { name: "order", type: "search", placeholder: "Any" })),
      field("State", select("state", [["", "Any"], ...STATES.map((state) => /** @type {[string, string]} */ ([state, capitalized(state)]))])),
    ],
    /** @returns {Promise<Invoice[]>} */
    load: (filters, limit, before) => rpc("invoices", { ...filters, limit, before }),
    cursorOf: ({ invoice }) => invoice,
    draw,
    when: "status", // a new invoice makes no event
    drawEmpty: () => empty("invoices", "No invoices yet", "Each gets a fresh address, and a page for the customer to pay on."),
  })];
}
