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

/** @type {import("./region.js").Place} */
const place = { filters: {}, cursors: [] };

/** An `invoice` token may not list the wallets, so it has to name one. */
async function walletField() {
  if (!isAdmin()) return field("Wallet (optional)", h("input", { name: "wallet" }), "Its label, if there are several.");
  /** @type {Item[]} */
  const wallets = await rpc("list", { wallets: true, limit: MOST_WALLETS });
  if (!wallets.length) return h("p", "notice warn", "Each invoice takes a fresh address, so first watch a wallet's descriptor.");
  return wallets.length === 1 ? h("input", { type: "hidden", name: "wallet", value: wallets[0].watch })
    : field("Wallet", select("wallet", wallets.map(({ watch, label }) => [watch, [label, shortened(watch)].filter(Boolean).join(" · ")])));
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
    drawEmpty: () => empty("invoices", "No invoices yet", "Each gets a fresh address, and a page for the customer to pay on."),
  })];
}
