import { rpc, urlOf } from "./api.js";
import { h, icon } from "./dom.js";
import { moment, shortened, signedBtc } from "./format.js";
import { pagedList } from "./region.js";
import { empty, field, heading, lines, own, stateBadge, table } from "./widgets.js";

/** @type {import("./region.js").Place} */
const place = { filters: {}, cursors: [] };

/**
 * One that can no longer be mined is struck through.
 * @param {number} sats
 * @param {string} state
 */
export function netAmount(sats, state) {
  const isVoid = state === "replaced" || state === "expired";
  const isProven = state === "confirmed" || state === "settled";
  return h(isVoid ? "s" : "span", sats > 0 && isProven ? "sum gain" : "sum", signedBtc(sats));
}

/** @param {HistoryRow} row */
function describe({ txid, sats, labels, orders, time }) {
  const [symbol, verb] = sats > 0 ? ["in", "Received"] : sats < 0 ? ["out", "Sent"] : ["dot", "Matched"];
  return h("div", "lead", h("span", "disc", icon(symbol)),
    lines(h("a", { href: `#activity/${txid}` }, own(labels.join(", ")) || verb),
      [orders?.map((order) => ["Order ", own(order), " · "]), moment(time)]));
}

/** @param {HistoryRow[]} rows */
export const historyTable = (rows) => table(rows, [
  ["Transaction", "main", describe],
  ["ID", "wide", ({ txid }) => h("code", "muted", shortened(txid))],
  ["State", "wide", ({ state, confirmations }) => [stateBadge(state),
    state === "confirmed" && h("small", "muted", ` ${confirmations} deep`)]],
  ["BTC", "end", ({ sats, state }) => [netAmount(sats, state), h("div", "narrow", stateBadge(state))]],
]);

export const noHistory = () => empty("activity", "No activity yet", "Payments show here the moment that they are seen.");

export function activity() {
  const download = h("a", { className: "button", download: "history.csv" }, "Download CSV");
  return [heading("Activity", download), pagedList({
    place,
    filters: [
      field("Search", h("input", { name: "search", type: "search", spellcheck: false, placeholder: "Label, order, address or ID" })),
      field("Label", h("input", { name: "label", placeholder: "Any" })),
      field("From", h("input", { name: "from", type: "date" })),
      field("To", h("input", { name: "to", type: "date" })),
    ],
    /** @returns {Promise<HistoryRow[]>} */
    load(filters, limit, before) {
      download.href = urlOf("history.csv", filters);
      return rpc("history", { ...filters, newest_first: true, limit, before });
    },
    cursorOf: ({ txid }) => txid,
    draw: historyTable,
    drawEmpty: noHistory,
  })];
}
