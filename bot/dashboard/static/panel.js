// One conversation.

import { changes, downloadButton, get, watch } from "./api.js";
import { arcChart, moodChart } from "./charts.js";
import { blank, card, h, icon, stat, swap } from "./dom.js";
import { decimal, label, language, moment, relative, t, title, whole } from "./language.js";
import { openTurn, tag, turnLister } from "./turn.js";

const LEDGER_TINTS = {
  conflict: "angry",
  reconciliation: "positive",
  soothe: "positive",
  milestone: "happy",
};

export const nameOf = (entry) => entry.name || t("unnamed", { n: entry.id });

export const stateMark = (state) =>
  h("span.state", { vars: { tint: `var(--${state})` } }, title(state));

export function showPanel(container, id, about, signal) {
  const pages = [];
  const [changed, aged, listTurns] = [changes(), changes(), turnLister()];
  const [top, overview, below] = [h(".parts"), h(".parts"), h(".parts")];
  const load = () =>
    get(`conversations/${id}`, { before: pages.at(-1) }).catch((error) => {
      if (error.status !== 404 && error.status !== 422) throw error;
    });
  const look = watch(signal, 3, load, (panel) => {
    if (!panel) {
      if (changed(null))
        swap(container, backLink(), blank("conversations", t("gone"), h("p", t("gone_note"))));
      return;
    }
    const { turns, ledger, audit, now, conversation } = panel;
    const drawOverview = () => swap(overview, tiles(panel), charts(panel, pages.length === 0));
    const minutePassed = aged(now.slice(0, 16));
    // Time alone moves only the tiles and charts, so a record that is being read is left alone.
    if (!changed([turns, ledger, audit, conversation.name]))
      return void (minutePassed && drawOverview());
    const turnTo = (key, move) =>
      h("button", { type: "button", "data-key": key, onclick: () => (move(), look()) }, t(key));
    const paging = h(
      ".paging",
      pages.length > 0 && turnTo("newer", () => pages.pop()),
      panel.earlier && turnTo("older", () => pages.push(turns[0].id)),
    );
    if (!overview.isConnected) swap(container, top, overview, below);
    swap(top, heading(conversation));
    drawOverview();
    swap(below, () => lists(panel, about, listTurns, paging));
  });
}

const backLink = () =>
  h("a.back", { href: "#/conversations", "data-key": "back" }, icon("back"), t("conversations"));

function heading(entry) {
  const facts = [
    entry.group && t("group"),
    entry.platform && title(entry.platform),
    entry.persona_names[language],
    t("turn_count", { n: whole(entry.turns) }),
  ];
  return [
    backLink(),
    h(
      "header.heading",
      h(
        ".titles",
        h("h1", { dir: "auto" }, nameOf(entry)),
        h("p.note", facts.filter(Boolean).join(" · ")),
      ),
      downloadButton(`conversations/${entry.id}/turns.csv`),
    ),
  ];
}

function tiles({
  conversation: { chip, mood, persona_names: names },
  stage,
  next_checkin: next,
  now,
}) {
  const felt = [chip.emotion !== "neutral" && decimal(chip.intensity), label(chip.trend)];
  const lasting = `${decimal(mood.intensity)} · ${t("since", { when: relative(mood.since, now) })}`;
  const why = next?.at ? label(next.reason) : next?.held_because?.[language];
  return h(
    ".stats",
    chip.alert
      ? stat(title("safety"), h("span.problem", title(chip.alert.kind)), moment(chip.alert.at))
      : stat(
          t(chip.faded ? "they_felt" : "they_feel"),
          [title(chip.emotion), icon(chip.trend)],
          felt.filter(Boolean).join(" · "),
        ),
    stat(
      t("companion_is", { name: names[language] }),
      stateMark(mood.state),
      mood.state === "calm" ? t("at_rest") : lasting,
    ),
    stat(t("stage"), title(stage), t("intimacy", { n: decimal(mood.intimacy) })),
    stat(
      t("next_checkin"),
      next?.at ? moment(next.at) : t("none_planned"),
      next ? why : t("never_in_groups"),
    ),
  );
}

function charts({ conversation, turns, now }, latest) {
  if (!turns.length) return null;
  const [mood, end] = latest
    ? [conversation.mood, now]
    : [turns.at(-1).record.mood, turns.at(-1).at];
  const heading = t("mood_of", { name: conversation.persona_names[language] });
  return [
    card(heading, t("mood_note"), moodChart(heading, turns, mood, end, openTurn)),
    card(t("arc"), t("arc_note"), arcChart(turns, end, openTurn)),
  ];
}

function lists({ turns, ledger, audit }, about, listTurns, paging) {
  const entries = (name, items) =>
    items.length
      ? h("ol.entries", { tabindex: 0, "aria-label": t(name), "data-key": name }, items)
      : h("p.note", t("nothing_yet"));
  const noted = ({ at, kind, text }) =>
    h(
      "li",
      tag(LEDGER_TINTS[kind] ?? "sad", label(kind)),
      h("time", moment(at)),
      text && h("p", text),
    );
  const audited = ({
    at,
    source,
    action,
    detail: { primary, intensity, confidence, by, ...rest },
  }) => {
    const felt = primary && `${label(primary)} ${decimal(intensity)}`;
    const more = Object.entries(rest).filter(([, value]) => value !== "" && value != null);
    return h(
      "li",
      h("span", action === "inferred" ? felt : [title(action), felt].filter(Boolean).join(": ")),
      h("time", moment(at)),
      h("p.note", [label(source), ...more.map((pair) => pair.join(": "))].join(" · ")),
    );
  };
  return h(
    ".split",
    card(
      t("turns"),
      t(about.text ? "turns_note" : "hidden_words"),
      listTurns([...turns].reverse()),
      paging,
    ),
    h(
      ".stack",
      card(t("ledger"), null, entries("ledger", ledger.map(noted))),
      card(t("audit"), null, entries("audit", audit.map(audited))),
    ),
  );
}
