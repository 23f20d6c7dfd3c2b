// Parts of a screen that load their own data and keep it current.
import { Unreachable } from "./api.js";
import { button, reasonOf } from "./controls.js";
import { fill, h } from "./dom.js";
import { pulse } from "./live.js";
import { empty } from "./widgets.js";

const PAGE_ROWS = 25;
const TYPING_MS = 120;

/**
 * Shows a loading state, then what `draw` makes of the data, or else the error. It loads again at
 * each such pulse until it has left the page, and draws again only if the data differs.
 * @template Data
 * @param {() => Data | Promise<Data>} load
 * @param {(data: Data) => Child} draw
 * @param {"change" | "status"} when
 */
export function region(load, draw, when = "change") {
  const element = h("div", { className: "region", ariaBusy: "true" }, h("p", "loading", h("span", "unseen", "Loading")));
  let shown = "";
  let loading = false;
  let outdated = false;

  async function update() {
    outdated = loading;
    if (loading) return;
    loading = true;
    try {
      const data = await load();
      const text = JSON.stringify(data);
      if (text !== shown) fill(element, draw(data));
      shown = text;
    } catch (error) {
      // What was known stays up while the daemon is away, under the banner that says so.
      if (!shown || !(error instanceof Unreachable)) {
        shown = "";
        fill(element, empty("warn", "This could not be loaded", reasonOf(error), button("Try again", update)));
      }
    }
    loading = false;
    if (outdated) await update();
    else element.ariaBusy = null;
  }

  pulse.addEventListener(when, function onPulse() {
    if (element.isConnected) update();
    else pulse.removeEventListener(when, onPulse);
  });
  update();
  return element;
}

/**
 * Where a list stands. Its screen keeps one, so that coming back finds the same page.
 * @typedef {{filters: Record<string, string>, cursors: string[]}} Place
 */

/**
 * A card of filters over pages of rows.
 * @template Row
 * @param {object} list
 * @param {Place} list.place
 * @param {Child} list.filters named controls
 * @param {(filters: Record<string, string>, limit: number, cursor?: string) => Promise<Row[]>} list.load
 * @param {(row: Row) => string} list.cursorOf
 * @param {(rows: Row[]) => Child} list.draw
 * @param {() => Child} list.drawEmpty
 * @param {"change" | "status"} [list.when]
 */
export function pagedList({ place, filters, load, cursorOf, draw, drawEmpty, when }) {
  const controls = h("form", { className: "filters", role: "search", autocomplete: "off" }, filters);
  const results = h("div");
  const pager = h("nav", { className: "pager", ariaLabel: "Pages", hidden: true });
  let typing = 0;

  /** @param {string[]} cursors */
  function go(cursors) {
    place.cursors = cursors;
    const rows = region(() => load(place.filters, PAGE_ROWS + 1, cursors.at(-1)), (found) => {
      if (place.cursors === cursors) drawPager(found);
      if (found.length) return draw(found.slice(0, PAGE_ROWS));
      const filtered = cursors.length || Object.values(place.filters).some(Boolean);
      return filtered ? empty("watching", "Nothing matches", "Try other filters.") : drawEmpty();
    }, when);
    fill(results, rows);
  }

  /** @param {Row[]} found */
  function drawPager(found) {
    const { cursors } = place;
    const hasMore = found.length > PAGE_ROWS;
    pager.hidden = !hasMore && !cursors.length;
    fill(pager, !pager.hidden && [
      button("Previous", () => go(cursors.slice(0, -1)), { disabled: !cursors.length }),
      h("span", "muted", `Page ${cursors.length + 1}`),
      button("Next", () => go([...cursors, cursorOf(found[PAGE_ROWS - 1])]), { disabled: !hasMore }),
    ]);
  }

  for (const [name, value] of Object.entries(place.filters)) controls[name].value = value;
  controls.onsubmit = (event) => event.preventDefault();
  controls.oninput = () => {
    place.filters = Object.fromEntries([...new FormData(controls)].map(([name, value]) => [name, String(value).trim()]));
    place.cursors = [];
    results.ariaBusy = "true";
    clearTimeout(typing);
    typing = setTimeout(() => { results.ariaBusy = null; pager.hidden = true; go([]); }, TYPING_MS);
  };
  go(place.cursors);
  return h("section", "card", controls, results, pager);
}
