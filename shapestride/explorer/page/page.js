// Sends the text to the server as it changes, and shows the answer. All that is known of layouts is the server's.

import { fragmentOf, fromBase64, readAddress, writeAddress } from "./address.js";
import "./viewer.js";

const PATIENCE = 300; // Milliseconds that a newer text waits for the answer to an older one.
const [box, controls, output, picture] = ["text", "controls", "output", "picture"].map(byId);
const DEFAULTS = { ...Object.fromEntries(new FormData(controls)), pick: "-1" };

let pick = DEFAULTS.pick, running = null, isWaiting = false;

function byId(id) {
  return document.getElementById(id);
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const state = () => ({ text: box.value, ...Object.fromEntries(new FormData(controls)), pick });

async function ask(extra, signal) {
  const now = state(), body = JSON.stringify({ ...now, pick: Number(now.pick), bits: Number(now.bits), ...extra });
  try {
    const headers = { "Content-Type": "application/json" };
    return await (await fetch("answer", { method: "POST", headers, body, signal })).json();
  } catch {
    return { problem: "The server does not answer. Start it again with `shapestride explore`; the text is kept." };
  }
}

function changed() {
  writeAddress(Object.fromEntries(Object.entries(state()).filter(([name, value]) => value !== DEFAULTS[name])));
  refresh();
}

/** One request runs at a time. A newer text follows it, or replaces it if it is slow. */
async function refresh() {
  output.ariaBusy = isWaiting = true;
  if (running) {
    const { control, start } = running;
    setTimeout(() => control.abort(), start + PATIENCE - performance.now());
    return;
  }
  while (isWaiting) {
    isWaiting = false;
    running = { control: new AbortController(), start: performance.now() };
    const { text, view } = state(), answer = await ask({}, running.control.signal);
    running = null;
    if (!isWaiting) show(answer, text, view);
  }
  output.ariaBusy = false;
}

function show({ problem, refusals = [], entries = [], sections = [], ...answer }, text, view) {
  const lines = text.split("\n"), isRefused = Boolean(problem) || (refusals.length > 0 && !answer.isLog);
  showRefusals(problem ? [{ message: problem }] : refusals, lines);
  box.ariaInvalid = isRefused;
  const notes = [answer.isLog && "Read as a log.", answer.unlisted && `${answer.unlisted} more are not listed.`];
  byId("note").textContent = notes.filter(Boolean).join(" ");
  showEntries(entries, answer.pick);
  for (const option of controls.querySelectorAll("[data-views]")) option.hidden = !option.dataset.views.includes(view);
  // While a text is refused, as it is half-way through typing, what was last shown stays, paled.
  if (output.classList.toggle("stale", isRefused && !sections.length)) return;
  output.hidden = !entries.length && !sections.length;
  if (output.hidden) byId("gallery").open = true;
  const parts = sections.flatMap(({ title, text: words, isCode }) => [
    ...(title ? [element("p", {}, title)] : []),
    isCode ? element("pre", { tabIndex: 0 }, words) : element("p", {}, words),
  ]);
  byId("sections").replaceChildren(...parts);
  picture.hidden = !answer.picture;
  if (answer.picture) picture.show(answer.picture);
}

/** Each with the place that it points at. A click puts the caret there. */
function showRefusals(refusals, lines) {
  const buttons = refusals.map(({ line, column, message }) => {
    if (!line) return element("button", {}, message);
    const letters = [...(lines[line - 1] ?? "")], at = column - 1; // The server counts code points.
    const [before, after] = [letters.slice(Math.max(at - 30, 0), at), letters.slice(at + 1, at + 30)];
    const place = element("code", {}, before.join(""), element("mark", {}, letters[at] ?? " "), after.join(""));
    const onclick = () => {
      const caret = [...lines.slice(0, line - 1), letters.slice(0, at).join("")].join("\n").length;
      box.focus();
      box.setSelectionRange(caret, caret);
    };
    return element("button", { onclick }, `Line ${line}, column ${column}: ${message}`, place);
  });
  byId("refusals").replaceChildren(...buttons);
}

function showEntries(entries, picked) {
  const list = byId("entries"), hadFocus = list.contains(document.activeElement);
  const rows = entries.map(({ label, text }, number) => {
    const choice = element("input", { type: "radio", name: "entry", value: number, checked: number === picked });
    return element("label", {}, choice, ...(label ? [element("b", {}, label), " = "] : []), text);
  });
  list.replaceChildren(...rows);
  if (hadFocus) list.querySelector(":checked")?.focus();
}

async function save(suffix) {
  const { file, problem, sections } = await ask({ save: suffix });
  if (!file) return showRefusals([{ message: problem ?? sections[0]?.text ?? "There is no picture to save." }]);
  const href = URL.createObjectURL(new Blob([fromBase64(file)]));
  element("a", { href, download: `layout${suffix}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

async function load() {
  try {
    const wanted = { ...DEFAULTS, text: "", ...(await readAddress()) };
    for (const name of Object.keys(DEFAULTS).filter((each) => each !== "pick")) {
      controls.elements[name].value = wanted[name];
      if (controls.elements[name].value !== wanted[name]) controls.elements[name].value = DEFAULTS[name];
    }
    [box.value, pick] = [wanted.text, /^[0-9]{1,9}$/.test(wanted.pick) ? wanted.pick : DEFAULTS.pick];
    byId("gallery").open = !wanted.text || (byId("gallery").open && matchMedia("(min-width: 801px)").matches);
    refresh();
  } catch {
    showRefusals([{ message: "The text in this address is damaged, or was cut short." }]);
  }
}

box.oninput = () => {
  pick = DEFAULTS.pick;
  changed();
};
byId("entries").onchange = ({ target }) => {
  pick = target.value;
  changed();
};
controls.onchange = changed;
controls.onsubmit = (event) => event.preventDefault();
byId("save").onclick = ({ target }) => target.value && save(target.value);
addEventListener("hashchange", load);
load();

for (const { title, lines, ...options } of await (await fetch("examples.json")).json()) {
  byId("examples").append(element("a", { href: fragmentOf({ text: lines.join("\n"), ...options }) }, title));
}
