// Building the page. Strings only ever become text nodes, so nobody's words can become markup.

const SVG = new Set(["svg", "path", "polyline", "line", "circle"]);

/** h("a.big", {href, onclick, vars}, ...children). `vars` are CSS custom properties. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const node = SVG.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag || "div");
  node.classList.add(...classes);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "vars") {
      for (const [key, each] of Object.entries(value)) node.style.setProperty(`--${key}`, each);
    } else if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...present(rest));
  return node;
}

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/**
 * Replace a part of the page. What has a data-key keeps its focus, scroll and open state.
 * A child that reuses elements is given as a function, so that they move only once that is noted.
 */
export function swap(container, ...children) {
  const keyed = () => [...container.querySelectorAll("[data-key]")];
  const before = new Map(
    keyed().map((node) => [
      node.dataset.key,
      { focused: node === document.activeElement, open: node.open, top: node.scrollTop },
    ]),
  );
  for (const canvas of container.querySelectorAll("canvas")) Chart.getChart(canvas)?.destroy();
  container.replaceChildren(...present(children.map((c) => (c instanceof Function ? c() : c))));
  for (const canvas of container.querySelectorAll("canvas")) canvas.draw?.();
  for (const node of keyed()) {
    const was = before.get(node.dataset.key);
    if (was?.open) node.open = true;
    if (was?.top) node.scrollTop = was.top;
    if (was?.focused) node.focus({ preventScroll: true });
  }
}

const ICONS = {
  conversations: "M4 5h16v11H10l-4 4v-4H4z",
  analytics: "M5 20v-8M12 20V4M19 20V9",
  experiments: "M9 3h6M10 3v6L4.5 19a1.3 1.3 0 0 0 1.2 2h12.6a1.3 1.3 0 0 0 1.2-2L14 9V3M7.5 15h9",
  playground: "M7 4l13 8-13 8z",
  theme: "M20 14.5A8.5 8.5 0 1 1 9.5 4a7 7 0 0 0 10.5 10.5z",
  download: "M12 4v11M7 11l5 5 5-5M5 20h14",
  back: "M15 5l-7 7 7 7",
  lock: "M6 11h12v9H6zM9 11V7a3 3 0 0 1 6 0v4",
  lifting: "M6 18L18 6M9 6h9v9",
  steady: "M4 12h15M14 6l6 6-6 6",
  sinking: "M6 6l12 12M18 9v9H9",
};

export const icon = (name) =>
  h("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": "true" }, h("path", { d: ICONS[name] }));

export const card = (title, note, ...body) =>
  h("section.card", h("header", h("h2", title), note && h("p.note", note)), body);

export const blank = (symbol, title, ...body) =>
  h(".blank", h(".halo", icon(symbol)), h("h2", title), body);

export const stat = (title, value, note) =>
  h(".stat", h(".caption", title), h(".value", value), note && h(".note", note));

export const meter = (share, colour = "accent") =>
  h("span.meter", { vars: { share, tint: `var(--${colour})` }, "aria-hidden": "true" });

export function choice(name, options, value, onchange) {
  const items = options.map(([id, text]) =>
    h("option", { value: id, selected: id === value }, text),
  );
  return h("select", { "aria-label": name, onchange: (e) => onchange(e.target.value) }, items);
}

export function table(name, headings, rows) {
  const cells = ([first, ...others]) => [
    h("th", { scope: "row" }, first),
    others.map((c) => h("td", c)),
  ];
  return h(
    ".scroller",
    { tabindex: 0, role: "group", "aria-label": name, "data-key": `table-${name}` },
    h(
      "table",
      h(
        "thead",
        h(
          "tr",
          headings.map((heading) => h("th", { scope: "col" }, heading)),
        ),
      ),
      h(
        "tbody",
        rows.map((row) => h("tr", cells(row))),
      ),
    ),
  );
}
