// The balance over time, as steps.
import { h, svg } from "./dom.js";
import { btc, day, millis, moment } from "./format.js";

const WIDTH = 1000;
const HEIGHT = 100;
const TWO_DAYS = 48 * 3600;

/** @param {number} sats */
function roundedUp(sats) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(sats, 10)));
  return unit * ([1, 2, 3, 4, 6, 8].find((step) => step * unit >= sats) ?? 10);
}

/** @param {Point[]} series oldest first; at least one */
export function chart(series) {
  const changes = series.map(({ time, sats }) => ({ time: millis(time) / 1000, sats }));
  const first = changes[0];
  const newest = changes[changes.length - 1];
  const last = { sats: newest.sats, time: Math.max(newest.time, Date.now() / 1000) };
  const points = [...changes, last];
  const span = last.time - first.time;
  const top = roundedUp(Math.max(...points.map(({ sats }) => sats)));
  const dated = span > TWO_DAYS ? day : moment;
  /** @param {{time: number}} point */
  const xOf = ({ time }) => (span ? WIDTH * (time - first.time) / span : 0);
  const steps = points.map((point) => `H${xOf(point).toFixed(1)}V${(HEIGHT * (1 - Math.max(point.sats, 0) / top)).toFixed(1)}`);
  const line = `M0 ${HEIGHT}${steps.join("")}H${WIDTH}`;

  const cursor = svg("path", { class: "cursor" });
  const readout = h("span", "readout");
  const plot = svg("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: "none" },
    svg("path", { class: "grid", d: [0, HEIGHT / 2, HEIGHT].map((y) => `M0 ${y}H${WIDTH}`).join("") }),
    svg("path", { class: "area", d: `${line}V${HEIGHT}z` }), svg("path", { class: "line", d: line }), cursor);
  plot.onpointermove = ({ clientX }) => {
    const box = plot.getBoundingClientRect();
    const point = points.findLast((each) => xOf(each) <= WIDTH * (clientX - box.left + 2) / box.width) ?? first;
    cursor.setAttribute("d", `M${xOf(point)} 0V${HEIGHT}`);
    readout.textContent = `${dated(point.time)}: ${btc(point.sats)} BTC`;
  };
  plot.onpointerleave = () => {
    cursor.removeAttribute("d");
    readout.textContent = "";
  };

  const ariaLabel = `The balance went from ${btc(first.sats)} BTC on ${day(first.time)} to ${btc(last.sats)} BTC on ${day(last.time)}.`;
  return h("div", { className: "chart", role: "img", ariaLabel },
    h("p", "", h("span", "", `${btc(top).replace(/\.?0+$/, "")} BTC`), readout), plot,
    h("p", "", h("span", "", dated(first.time)), h("span", "", dated(last.time))));
}
