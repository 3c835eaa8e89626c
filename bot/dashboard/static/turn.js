// One turn: a line that sums it up, which opens to its record.

import { AXES, EVENTS, alertOf, valenceOf } from "./charts.js";
import { h, icon, meter } from "./dom.js";
import { decimal, duration, label, moment, percent, t, title, whole } from "./language.js";

export const tag = (tint, ...content) =>
  h("span.tag", { vars: { tint: `var(--${tint})` } }, content);

export const alertTag = (kind) => h("span.tag.alert", label(kind));

export function emotionTag(emotion, intensity, trend) {
  return tag(
    valenceOf(emotion),
    label(emotion),
    emotion !== "neutral" && h("b", intensity.toFixed(1)),
    trend &&
      h(
        "span.trend",
        { role: "img", "aria-label": label(trend), title: label(trend) },
        icon(trend),
      ),
  );
}

/** Gives a function that lists turns. It reuses their elements, so what is open stays open. */
export function turnLister() {
  let kept = new Map();
  return (turns) => {
    const keys = turns.map((turn) => JSON.stringify(turn));
    kept = new Map(keys.map((key, n) => [key, kept.get(key) ?? turnItem(turns[n])]));
    return h("ol.turns", [...kept.values()]);
  };
}

function turnItem(turn) {
  const { record } = turn;
  const bubbles = (turn.lines ?? []).flatMap(({ role, speaker, text }) =>
    (role === "companion" ? text.split("\n\n") : [text]).map((part) =>
      h(`span.bubble.from-${role}`, { dir: "auto" }, speaker && h("b", speaker), part),
    ),
  );
  const said = bubbles.length > 0 && h("span.bubbles", bubbles);
  const head = h("span.facts", h("time", { datetime: turn.at }, moment(turn.at)), summed(turn));
  if (!record) return h("li.turn", h(".plain", head, said));
  const body = h(".record");
  const fill = () => body.firstChild || body.append(...recordParts(record, turn.id).filter(Boolean));
  const summary = h("summary", { "data-key": `summary-${turn.id}` }, head, said);
  return h(
    "li.turn",
    h("details", { "data-key": `turn-${turn.id}`, ontoggle: fill }, summary, body),
  );
}

export function openTurn(turn) {
  const details = document.querySelector(`[data-key="turn-${turn.id}"]`);
  details.open = true;
  details.firstChild.focus({ preventScroll: true });
  details.scrollIntoView({ block: "nearest" });
}

function summed({ kind, speaker, rating, record }) {
  const { emotion, route, event, safety } = record ?? {};
  const verdict = t(rating > 0 ? "liked_reply" : "disliked_reply");
  return [
    speaker && h("b.speaker", { dir: "auto" }, speaker),
    kind !== "reply" && tag("accent", label(kind)),
    alertOf(record)
      ? alertTag(alertOf(record))
      : safety && safety.action !== "allow" && tag("angry", label(safety.action)),
    emotion && emotionTag(emotion.primary, emotion.intensity),
    route && kind === "reply" && h("span.route", `→ ${label(route.name)}`),
    EVENTS[event] && h("span.route", `${EVENTS[event]} ${label(event)}`),
    record &&
      record.mood.state !== record.mood_before.state &&
      h("span.state", { vars: { tint: `var(--${record.mood.state})` } }, label(record.mood.state)),
    rating !== 0 &&
      h("span", { role: "img", "aria-label": verdict, title: verdict }, rating > 0 ? "👍" : "👎"),
  ];
}

const joined = (...parts) => parts.flat().filter(Boolean).join(" · ");
const flags = (values, ...names) => joined(names.filter((name) => values[name]).map(label));

function part(heading, rows) {
  const given = Object.entries(rows).filter(([, value]) => value);
  return h(
    "section",
    h("h3", heading),
    h(
      "dl",
      given.map(([n, v]) => [h("dt", title(n)), h("dd", v)]),
    ),
  );
}

function recordParts(record, id) {
  const { safety, intent, emotion, route, directive, mood, mood_before: before, usage } = record;
  const longest = Math.max(1, ...Object.values(record.timings_ms));
  const timings = Object.entries(record.timings_ms).map(([step, ms]) => [
    step,
    h("span.timing", duration(ms), meter(ms / longest)),
  ]);
  const sure = (read) => t("confidence", { n: percent(read.confidence) });
  const untouched = !record.repairs.length && !record.rejections.length;
  return [
    safety &&
      part(t("reading"), {
        safety: joined(
          label(safety.level),
          safety.category !== "none" && [label(safety.category), safety.rule],
        ),
        intent: intent && joined(label(intent.primary), sure(intent)),
        emotion:
          emotion &&
          joined(
            `${label(emotion.primary)} ${decimal(emotion.intensity)}`,
            emotion.secondary,
            sure(emotion),
          ),
        needs:
          emotion && flags(emotion, "needs_comfort", "needs_deescalation", "needs_clarification"),
        event: EVENTS[record.event] && label(record.event),
        cue: emotion?.cue,
        heard: record.heard,
        source: label((emotion ?? safety).source),
      }),
    route &&
      part(t("rule"), {
        name: label(route.name),
        rule: h("code", route.rule),
        length: label(route.length),
        flags: flags(route, "ask", "advise", "mirror", "pet_name"),
        variant: record.variant && h("code", record.variant),
      }),
    part(t("mood"), {
      state: `${label(before.state)} → ${label(mood.state)}`,
      ...Object.fromEntries(
        AXES.map((axis) => [axis, `${decimal(before[axis])} → ${decimal(mood[axis])}`]),
      ),
    }),
    directive &&
      part(t("directive"), {
        manner: directive.octant && label(directive.octant),
        max_words: whole(directive.max_words),
        max_bubbles: whole(directive.max_bubbles),
        flags: flags(directive, "ask", "advise", "leads", "emoji", "farewell", "serious"),
        guidance: directive.guidance.join(" "),
      }),
    part(t("self_check"), {
      author: label(record.author),
      result: untouched && t(record.author === "model" ? "passed" : "unchecked"),
      repairs: joined(record.repairs.map(label)),
      rejections: joined(record.rejections.map(label)),
      fallbacks: joined(record.fallbacks.map(label)),
    }),
    part(t("costs"), {
      ...Object.fromEntries(timings),
      calls: whole(usage.calls),
      input_tokens: whole(usage.input_tokens),
      output_tokens: whole(usage.output_tokens),
      cached_tokens: usage.cached_tokens && whole(usage.cached_tokens),
    }),
    record.recalled.length > 0 &&
      h(
        "section.wide",
        h("h3", t("recalled")),
        h(
          "ul",
          record.recalled.map((item) => h("li", item.text)),
        ),
      ),
    h(
      "details.wide",
      h("summary", { "data-key": `whole-${id}` }, t("record")),
      h("pre", { "data-key": `json-${id}` }, JSON.stringify(record, null, 2)),
    ),
  ];
}
