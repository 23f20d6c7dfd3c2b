import { netAmount } from "./activity.js";
import { rpc } from "./api.js";
import { button, copyable, toast } from "./controls.js";
import { h } from "./dom.js";
import { counted, moment, number, shortened } from "./format.js";
import { region } from "./region.js";
import { card, facts, heading, lines, own, stateBadge, table } from "./widgets.js";

const KINDS = { receive: "Received", spend: "Spent", data: "OP_RETURN data", sig: "Signature", txid: "Transaction ID" };

/** @type {Record<string, string>} */
const MEANINGS = {
  seen: "A peer relayed it. Nothing is proven yet.",
  confirmed: "It is proven to be in a block, but not yet deep enough to settle.",
  settled: "It is proven to be in a block that is deep enough.",
  reorged: "Its block left the best chain. It may be mined again.",
  replaced: "Another transaction spends the same coins, so this one does not count.",
  expired: "It was not mined within 14 days, and does not count.",
};

/** @param {string} txid */
export const transactionLink = (txid) => h("a", { href: `#activity/${txid}` }, h("code", "", shortened(txid)));

/**
 * As text if it is text, else as it came.
 * @param {string} hex
 */
function readable(hex) {
  const text = new TextDecoder().decode(Uint8Array.from(hex.match(/../g) ?? [], (pair) => parseInt(pair, 16)));
  return /[\p{Cc}\uFFFD]/u.test(text) ? h("code", "", hex) : h("q", "", own(text));
}

/** @param {Match} match */
const describe = ({ kind, label, order, address, data, watch }) => lines(
  [KINDS[kind], label && [" · ", own(label)], order && [" · order ", own(order)]],
  data === undefined ? h("code", "", address ?? watch) : readable(data));

/** @param {string} proof */
function proofCard(proof) {
  const verify = async () => {
    const { height, confirmations } = await rpc("verify", { proof });
    toast(`The proof holds: block ${number(height)}, ${counted(confirmations, "confirmation")}.`);
  };
  return card("Proof", h("div", "stack padded",
    h("p", "muted", "The merkle path from this transaction to its block. Bitcoin Core's ", h("code", "", "verifytxoutproof"), " accepts it too."),
    copyable("the proof", proof)), button("Verify", verify, { className: "small" }));
}

/** @param {{tx: Transaction, proof?: string}} found */
const draw = ({ tx, proof }) => h("div", "stack",
  card("Summary", h("div", "padded", facts([
    ["State", [stateBadge(tx.state), " ", h("span", "muted", MEANINGS[tx.state])]],
    ["ID", copyable("the transaction ID", tx.txid)],
    ["Time", moment(tx.time)],
    ["Confirmations", number(tx.confirmations)],
    ["Block", tx.confirmations > 0 && lines(number(tx.height ?? 0), h("code", "", tx.block))],
    ["Kind", tx.coinbase && "A mining reward"],
    ["Replaced by", tx.replaced_by && transactionLink(tx.replaced_by)],
    ["Replaces", Boolean(tx.replaces?.length) && tx.replaces?.map((txid) => h("div", "", transactionLink(txid)))],
  ]))),
  card("Matches", table(tx.matches, [
    ["Match", "full", describe],
    ["BTC", "end", ({ kind, sats }) => sats !== undefined && netAmount(kind === "spend" ? -sats : sats, tx.state)],
  ])),
  proof && proofCard(proof));

/** @param {string} txid */
export const transaction = (txid) => [
  heading("Transaction", h("a", { className: "button", href: "#activity" }, "All activity")),
  region(async () => {
    /** @type {Transaction} */
    const tx = await rpc("transaction", { txid });
    return { tx, proof: tx.confirmations > 0 ? (await rpc("proof", { txid })).proof : undefined };
  }, draw),
];
