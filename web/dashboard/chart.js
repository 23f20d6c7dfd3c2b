// The balance over time, as steps.
import { h, svg } from "./dom.js";
import { btc, day, millis, moment } from "./format.js";

const WIDTH = 1000;
const HEIGHT = 100;
const TWO_DAYS_MS = 48 * 3600 * 1000;

/** @param {number} sats */
function roundedUp(sats) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(sats, 10)));
  return unit * ([1, 2, 3, 4, 6, 8].find((step) => step * unit >= sats) ?? 10);
}

/** @param {Point[]} points oldest first; at least one */
export function chart(points) {
  const first = points[0];
  const last = points[points.length - 1];
  const span = millis(last.time) - millis(first.time);
  const top = roundedUp(Math.max(...points.map(({ sats }) => sats)));
  const dated = span > TWO_DAYS_MS ? day : moment;
  /** @param {Point} point */
  const xOf = ({ time }) => (span ? WIDTH * (millis(time) - millis(first.time)) / span : 0);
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
