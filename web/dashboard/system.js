import { rpc } from "./api.js";
import { button, done } from "./controls.js";
import { h } from "./dom.js";
import { counted, moment, number, sentence } from "./format.js";
import { ADVICE } from "./health.js";
import { isAdmin, live } from "./live.js";
import { region } from "./region.js";
import { badge, card, empty, facts, heading, lines, own, table } from "./widgets.js";

/** @type {Record<string, string>} */
const SOURCES = { bloom: "Bloom filter (BIP37)", filters: "Compact filters (BIP157)", blocks: "Whole blocks", auto: "None yet" };
/** @type {Record<string, string>} */
const KINDS = { stdout: "Prints each event", events_file: "Writes to a file", hook: "Runs a command", webhook: "Posts to a URL", alert: "Tells a person" };
/** The others write to this machine, and take no test event. */
const TESTABLE = ["hook", "webhook", "alert"];

/** @param {Peer[]} peers */
const drawPeers = (peers) => (peers.length ? h("div", "stacking", table(peers, [
  ["Peer", "main", ({ address, agent }) => lines(address, own(agent))],
  ["Link", "", ({ transport }) => (transport === "v2" ? badge("good", "Encrypted") : badge("", "Not encrypted"))],
  ["Privacy", "", (peer) => (peer.has_filter ? badge("warn", "Shown a filter") : badge("good", "Shown no filter"))],
  ["Block", "wide end", ({ height }) => number(height)],
  ["Ping", "wide end", (peer) => `${number(peer.ping_ms)} ms`],
])) : empty("system", "No peer is connected", ADVICE.no_peers));

/** @param {Receiver} receiver */
function receiverActions({ name, kind, error, stuck }) {
  /** @type {(text: string, method: string, outcome: string) => Child} */
  const action = (text, method, outcome) => button(text, async () => {
    await rpc(method, { receiver: name });
    await done(outcome);
  }, { className: "small", ariaLabel: `${text} ${name}` });
  return isAdmin() && h("div", "actions",
    (Boolean(error) || stuck) && action("Retry", "retry", `${name} is being tried again.`),
    TESTABLE.includes(kind) && action("Test", "test-delivery", `${name} took the test event.`));
}

/** @param {Receiver} receiver */
const receiverState = ({ stuck, error, backlog }) =>
  (stuck ? badge("bad", "Stuck") : error ? badge("bad", "Failing") : backlog ? badge("busy", "Sending") : badge("good", "Up to date"));

/** @param {Receiver[]} receivers */
const drawReceivers = (receivers) => (receivers.length ? h("div", "stacking", table(receivers, [
  ["Receiver", "full", ({ name, kind, error }) => lines(own(name), error ? ["Last error: ", own(error)] : KINDS[kind])],
  ["State", "", receiverState],
  ["Backlog", "end", ({ backlog }) => `${number(backlog)} waiting`],
  ["", "end", receiverActions],
])) : empty("out", "No receivers", "A webhook, a hook or an alert tells your shop, or you, of each payment."));

/** @param {Warning[]} warnings */
const drawWarnings = (warnings) => (warnings.length ? h("div", "stacking", table(warnings, [
  ["Warning", "full", ({ code, message }) => lines(own(sentence(message)), ADVICE[code])],
  ["Code", "", ({ code }) => h("code", "muted", code)],
  ["Time", "end", ({ time }) => moment(time)],
])) : empty("good", "No warnings", "spvd warns whenever its results may be late or incomplete."));

/** @param {Status} status */
const drawDaemon = (status) => h("div", "padded", facts([
  ["Version", `spvd ${status.version}, on ${status.network}`],
  ["Newest block", `${number(status.height)}, from ${moment(status.block_time)}`],
  ["Scanned to", number(status.scanned)],
  ["Checked to", `${number(status.checked)}, by ${counted(status.quorum, "peer")}`],
  ["Source", SOURCES[status.source]],
]));

export const system = () => [
  heading("System"),
  card("Peers", region(() => rpc("peers"), drawPeers, "status")),
  card("Receivers", region(() => live.status.deliveries, drawReceivers, "status")),
  card("Warnings", region(() => rpc("warnings"), drawWarnings)),
  card("Daemon", region(() => live.status, drawDaemon, "status")),
];
