// The playground: lines played against a persona, and the mood that they move.

import { post, report } from "./api.js";
import { AXES, arcChart, moodChart } from "./charts.js";
import { blank, card, choice, h, meter, stat, swap } from "./dom.js";
import { decimal, language, moment, t, title } from "./language.js";
import { stateMark } from "./panel.js";
import { openTurn, turnLister } from "./turn.js";

const [MOST_LINES, LONGEST_TEXT, LONGEST_WAIT] = [50, 2000, 90 * 1440];
const MINUTES = { s: 1 / 60, m: 1, h: 60, d: 1440, w: 10080 };
const SPAN = /(\d+(?:\.\d+)?) ?(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?|w(?:eeks?)?) ?/gi;
const PROBLEMS = { 409: "session_over", 410: "session_over", 429: "busy" };

let state = { turns: [] }; // It outlives a visit to another page, though not a reload.
let redraw;

/** A line is a message, a wait such as +1h30m, or a JSON line of a replay script. */
function parse(script) {
  let last;
  const lines = script
    .split(/\r?\n/)
    .map((line) => line.trim())
    .filter(Boolean);
  if (lines.length > MOST_LINES) throw new RangeError(t("too_many", { n: MOST_LINES }));
  return lines.map((line, n) => {
    const move = { text: line, wait_minutes: 0 };
    const spans = line.startsWith("+") ? [...line.matchAll(SPAN)] : [];
    if (spans.length && line.replace(SPAN, "").trim() === "+") {
      move.text = "";
      for (const [, n, unit] of spans) move.wait_minutes += n * MINUTES[unit[0].toLowerCase()];
    }
    if (/^\{\s*"/.test(line)) {
      try {
        const { text = "", at } = JSON.parse(line);
        const time = at ? Date.parse(at) : last;
        const waited = at ? Math.max(0, time - (last ?? time)) / 60_000 : 0;
        [move.text, move.wait_minutes, last] = [String(text ?? ""), waited, time];
      } catch {
        move.wait_minutes = NaN;
      }
    }
    if (move.text.length <= LONGEST_TEXT && move.wait_minutes <= LONGEST_WAIT) return { line, move };
    throw new RangeError(t("bad_line", { n: n + 1 }));
  });
}

/** Line by line, so that each answer shows as it comes. Gives back the lines that weren't played. */
async function play(script, persona) {
  const mine = state;
  let left = script;
  if (mine.busy) return left;
  Object.assign(mine, { busy: true, problem: null });
  redraw();
  try {
    const lines = parse(script);
    while (lines.length) {
      const { move } = lines.shift();
      const answer = await post("playground", { session: mine.session, persona, lines: [move] });
      if (mine !== state) return "";
      const turns = answer.turns.map((turn) => ({ ...turn, character: answer.character.en }));
      Object.assign(mine, answer, { turns: [...mine.turns, ...turns] });
      left = lines.map(({ line }) => line).join("\n");
      redraw();
    }
  } catch (error) {
    if (error instanceof RangeError) mine.problem = error.message;
    else if (PROBLEMS[error.status]) mine.problem = t(PROBLEMS[error.status]);
    else report(error);
  }
  mine.busy = false;
  redraw();
  return left;
}

export function playground(page, about) {
  const personas = about.personas.filter((each) => each.playable);
  const persona = () => state.persona ?? about.default_persona;
  const [talk, side, status] = [h(".talk"), h(".stack"), h("p.note", { role: "status" })];
  const button = (text, onclick) => h("button", { type: "button", onclick }, text);
  const restart = (chosen) => ((state = { turns: [], persona: chosen }), redraw());

  const box = h("textarea", {
    rows: 2,
    placeholder: t("message_hint"),
    "aria-label": t("message"),
    onkeydown(event) {
      if (event.key === "Enter" && !event.shiftKey && !event.isComposing) send(event);
    },
  });
  async function send(event) {
    event.preventDefault();
    const script = box.value;
    if (state.busy || !script.trim()) return;
    box.value = "";
    await playOrKeep(script);
  }
  async function playOrKeep(script) {
    const left = await play(script, persona());
    box.value = [left, box.value].filter(Boolean).join("\n");
  }
  const waits = [60, 540, 4320].map((n) => button(t(`wait_${n}`), () => play(`+${n}m`, persona())));
  const examples = () =>
    h(
      ".tools",
      ["quarrel", "hard_day", "sweet"].map((key) =>
        button(t(key), () => (box.focus(), playOrKeep(t(`${key}_script`)))),
      ),
    );

  const listTurns = turnLister();
  let shown = 0;
  redraw = () => {
    const { turns, busy, problem } = state;
    const writer = about.playground_model
      ? t("model_lines", { name: about.playground_model })
      : t("own_lines");
    status.textContent = problem ?? (busy ? t("thinking") : writer);
    status.classList.toggle("problem", Boolean(problem));
    swap(talk, () =>
      turns.length
        ? listTurns(turns)
        : blank("playground", t("say_something"), h("p", t("say_something_note")), examples()),
    );
    if (shown !== (shown = turns.length)) talk.scrollTop = talk.scrollHeight;
    const names = state.character ?? personas.find((each) => each.id === persona()).names;
    if (state.character) chooser.value = personas.find((each) => each.names.en === names.en)?.id;
    else chooser.value = persona();
    swap(side, moodSide(names));
  };

  const titles = h(".titles", h("h1", t("playground")), h("p.note", t("playground_note")));
  const chooser = choice(
    t("persona"),
    personas.map(({ id, names }) => [id, names[language]]),
    persona(),
    restart,
  );
  const form = h("form.composer", { onsubmit: send }, box, h("button.primary", t("send")));
  const below = h(".between", status, h(".tools", h("span.note", t("let_time_pass")), waits));
  swap(
    page,
    h(
      ".sheet",
      h(
        "header.heading",
        titles,
        h(
          ".tools",
          chooser,
          button(t("start_again"), () => restart(state.persona)),
        ),
      ),
      h(".split.halves", h("section.card", talk, form, below), side),
    ),
  );
  redraw();
}

function moodSide(names) {
  const [{ mood, now }, name] = [state, names[language]];
  const turns = state.turns.filter((turn) => turn.record && turn.character === names.en);
  const heading = t("mood_of", { name });
  return [
    h(
      ".stats",
      stat(t("companion_is", { name }), mood ? stateMark(mood.state) : "–", now && moment(now)),
      AXES.map((axis) => stat(title(axis), decimal(mood?.[axis]), meter(mood?.[axis] ?? 0, axis))),
    ),
    turns.length
      ? [
          card(heading, t("mood_note"), moodChart(heading, turns, mood, now, openTurn)),
          card(t("arc"), null, arcChart(turns, now, openTurn)),
        ]
      : card(heading, null, h("p.note", t("chart_waits"))),
  ];
}
