// The live list, beside the conversation that is open.

import { changes, downloadButton, get, watch } from "./api.js";
import { sparkline } from "./charts.js";
import { blank, choice, h, swap } from "./dom.js";
import { label, language, relative, t, title, whole } from "./language.js";
import { nameOf, showPanel } from "./panel.js";
import { alertTag, emotionTag } from "./turn.js";

const PAGE = 40;
const query = { name: "", persona: "", platform: "", offset: 0, limit: PAGE };

/** A choice is offered only where there is one to make, and from when there is. */
export function filters(about, chosen, change, signal) {
  const [both, changed] = [h(".filters"), changes()];
  function select(name, options) {
    if (options.length < 2 && !chosen[name]) return null;
    const list = choice(t(name), [["", t(`all_${name}s`)], ...options], chosen[name], (value) =>
      change({ [name]: value }),
    );
    list.dataset.key = name;
    return list;
  }
  function show({ personas, platforms }) {
    Object.assign(about, { personas, platforms });
    if (!changed([personas, platforms])) return;
    swap(
      both,
      select(
        "persona",
        personas.map(({ id, names }) => [id, names[language]]),
      ),
      select(
        "platform",
        platforms.map((name) => [name, title(name)]),
      ),
    );
  }
  show(about);
  watch(signal, 3, () => get("about"), show);
  return both;
}

export function conversations(page, about, signal) {
  const [list, count, paging] = [h("ul.people"), h("p.note.live"), h(".paging")];
  const panel = h("article.panel", { tabindex: -1 });
  const changed = changes();
  let [asked, shown, showing, first, typing] = [];

  const ask = (values) => (Object.assign(query, { offset: 0 }, values), look());
  const search = h("input", {
    type: "search",
    value: query.name,
    maxlength: 100,
    placeholder: t("search"),
    "aria-label": t("search"),
    oninput() {
      clearTimeout(typing);
      typing = setTimeout(() => ask({ name: search.value }), 200);
    },
  });
  const tools = h(".tools", search, filters(about, query, ask, signal));
  const exported = downloadButton("conversations.csv", () => ({
    ...query,
    offset: null,
    limit: null,
  }));
  const side = h(
    "aside",
    { "aria-label": t("conversations"), onkeydown: arrows },
    tools,
    h(".between", count, exported),
    list,
    paging,
  );
  const both = h(".conversations", side, panel);

  /** With none asked for, a wide screen shows the latest, and stays with it. */
  function open() {
    const id = asked ?? shown ?? first;
    both.classList.toggle("open", asked != null);
    // The list is one stop for Tab, and the arrow keys move within it.
    const current = list.querySelector(`[data-key="person-${id}"]`);
    for (const link of list.querySelectorAll("a")) {
      link.setAttribute("aria-current", link === current);
      link.tabIndex = link === (current ?? list.firstChild.firstChild) ? 0 : -1;
    }
    if (id == null || id === shown) return;
    showing?.abort();
    [shown, showing] = [id, new AbortController()];
    showPanel(panel, id, about, showing.signal);
    scrollTo(0, 0);
  }
  signal.addEventListener("abort", () => showing?.abort());

  const look = watch(
    signal,
    3,
    () => get("conversations", query),
    ({ now, total, conversations }) => {
      const rows = conversations.map((c) => [
        c.id,
        c.name,
        c.turns,
        c.chip,
        c.mood.state,
        relative(c.last_heard_at, now),
      ]);
      if (!changed([total, query, rows])) return;
      if (total && !conversations.length) return void ask({}); // This page of the list has emptied.
      if (!total && !query.name && !query.persona && !query.platform)
        return void swap(page, welcome());
      if (!both.isConnected) swap(page, both);
      const turnTo = (key, by) =>
        h(
          "button",
          { type: "button", "data-key": key, onclick: () => ask({ offset: query.offset + by }) },
          t(key),
        );
      count.textContent = t("live", { n: whole(total) });
      swap(
        list,
        total ? conversations.map((entry) => row(entry, now)) : h("li.note", t("no_match")),
      );
      swap(
        paging,
        query.offset > 0 && turnTo("newer", -PAGE),
        query.offset + PAGE < total && turnTo("older", PAGE),
      );
      first = conversations[0]?.id;
      open();
    },
  );

  return (part) => {
    asked = /^\d+$/.test(part) ? Number(part) : null;
    if (both.isConnected) open();
    if (both.isConnected && !side.offsetParent) panel.focus(); // On a phone it replaces the list.
  };
}

function row(entry, now) {
  const { id, chip, mood } = entry;
  const companion = `${t("companion_is", { name: entry.persona_names[language] })} ${label(mood.state)}`;
  return h(
    "li",
    h(
      "a.person",
      { href: `#/conversations/${id}`, "data-key": `person-${id}` },
      h("strong", { dir: "auto" }, entry.group && !nameOf(entry).includes("#") && "# ", nameOf(entry)),
      h("time", { datetime: entry.last_heard_at }, relative(entry.last_heard_at, now)),
      h(
        `span.chip${chip.faded && !chip.alert ? ".faded" : ""}`,
        chip.alert
          ? alertTag(chip.alert.kind)
          : emotionTag(chip.emotion, chip.intensity, chip.trend),
        h(
          "span.state",
          { vars: { tint: `var(--${mood.state})` }, title: companion },
          `${entry.persona_names[language]} · ${label(mood.state)}`,
        ),
      ),
      sparkline(chip.feelings),
    ),
  );
}

function arrows(event) {
  const item = event.target.closest(".people li");
  const next = { ArrowDown: item?.nextSibling, ArrowUp: item?.previousSibling }[event.key];
  if (!next) return;
  event.preventDefault();
  next.firstChild.focus();
}

const welcome = () =>
  blank(
    "conversations",
    t("no_conversations"),
    h("p", t("no_conversations_note")),
    h("pre", "linger chat"),
    h("p", t("or_demo")),
    h("pre", "linger dashboard --demo"),
    h("a.button.primary", { href: "#/playground" }, t("try_playground")),
  );
