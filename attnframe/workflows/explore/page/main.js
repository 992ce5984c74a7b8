// Follows the server's state, and sends it the user's changes.

import { byId, make, offer } from "./dom.js";
import { Form } from "./form.js";
import { ask, coalesced, post } from "./server.js";
import { Viewer } from "./viewer.js";

const GONE = "The program does not answer. If you started attnframe explore again, open the new address that it printed.";
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

const view = { time: null, observer: 0, together: false, speed: "1", chosen: null, opened: {} };
Object.assign(view, JSON.parse(sessionStorage.getItem("view")));
addEventListener("pagehide", () => sessionStorage.setItem("view", JSON.stringify(view)));

let state = null;
let complaint = null;
let asked = 0;
const waiting = [];
const form = new Form(byId("form"), change, view.opened);
const viewer = new Viewer(view, change, complain);

/** Of the values that a slider passes while a request is under way, only the last is sent. */
function change(action, keys, value) {
  const last = waiting.at(-1);
  if (action === "set" && last?.action === "set" && String(last.keys) === String(keys)) last.value = value;
  else waiting.push({ action, keys, value });
  send();
}

let sending = false;
const send = coalesced(async () => {
  sending = true;
  while (waiting.length) await accept(post(waiting.shift()));
  sending = false;
  showChoices();
});

async function accept(request) {
  try {
    ({ asked } = await request);
    complaint = null;
  } catch (error) {
    complaint = messageOf(error);
  }
  showProblems();
}

const messageOf = (error) => (error instanceof TypeError ? GONE : error.message);

function complain(error) {
  complaint = messageOf(error);
  showProblems();
}

async function follow() {
  for (;;) {
    try {
      const earlier = state;
      state = await ask("state", { after: state?.version ?? -1 });
      if (complaint === GONE) complaint = null;
      if (state.answered !== earlier?.answered) viewer.show(state);
      showChoices();
      showProblems();
      showProgress();
    } catch (error) {
      complain(error);
      await pause(2000);
    }
  }
}

/** Not while the user is ahead of the server, whose older values would pull the controls back. */
function showChoices() {
  if (!state || sending || state.asked < asked) return;
  form.show(state.form, state.problems);
  offer(byId("stimulus"), state.stimuli, state.stimulus);
  offer(byId("pipeline"), state.pipelines, state.pipelines.indexOf(state.pipeline));
  if (document.activeElement !== byId("seed")) byId("seed").value = state.seed;
  byId("undo").disabled = !state.can_undo;
  byId("pin").disabled = byId("copy").disabled = !state.sides.open;
  byId("command").textContent = state.sides.open?.command ?? "";
}

function showProblems() {
  const problems = state?.problems ?? [];
  const lines = problems.map(({ text, keys }) => {
    const control = form.rowAt(keys)?.control;
    const show = control && make("button", { onclick: () => form.reveal(keys) }, "Show");
    return make("p", {}, make("span", {}, text), control && fixButton(text, control), show);
  });
  if (problems.length && state.sides.open) lines.push(make("p.stays", {}, "The last good result stays below."));
  const dismiss = make("button", { onclick: () => complain({ message: null }) }, "Dismiss");
  if (complaint) lines.unshift(make("p", {}, make("span", {}, complaint), dismiss));
  byId("problems").replaceChildren(...lines);
}

/** Where a message names a value that its control offers as the way out. */
function fixButton(text, { keys, unset, options }) {
  const button = (name, ...edit) => make("button", { onclick: () => change(...edit) }, `Use ${name}`);
  if (unset && unset !== "unset" && text.includes(unset)) return button(unset, "toggle", keys, false);
  const named = options.find((option) => text.includes(`Use '${option}'`));
  return named && button(named, "set", keys, named);
}

/** Quick work shows no bar, which would only flicker. */
const showProgress = coalesced(async () => {
  const [label, bar] = byId("busy").children;
  let [began, answered] = [performance.now(), state.answered];
  while (state.asked > state.answered && complaint !== GONE) {
    await pause(200);
    if (state.answered !== answered) [began, answered] = [performance.now(), state.answered];
    const seconds = (performance.now() - began) / 1000;
    byId("busy").hidden = seconds < 0.35;
    if (byId("busy").hidden) continue;
    const { text, share } = await ask("progress").catch(() => ({ text: "Waiting", share: null }));
    label.textContent = seconds < 2 ? `${text}…` : `${text}… ${Math.round(seconds)} s`;
    bar.value = share ?? 0;
    bar.classList.toggle("endless", share === null);
  }
  byId("busy").hidden = true;
});

function upload(file) {
  const most = Number(byId("file").dataset.mostBytes);
  // A browser does not read the server's refusal of what it is still sending.
  if (file?.size > most) complain({ message: `${file.name} is above the limit of ${most / 1e6} MB for a dropped picture.` });
  else if (file) accept(ask("picture", { name: file.name }, { method: "POST", body: file }));
}

async function copyCommand({ target }) {
  const label = target.textContent;
  await navigator.clipboard.writeText(state.sides.open.command);
  if (label === "Copied") return;
  target.textContent = "Copied";
  await pause(1200);
  target.textContent = label;
}

byId("stimulus").onchange = ({ target }) => change("stimulus", [], target.selectedIndex);
byId("pipeline").onchange = ({ target }) => change("open", [], state.pipelines[target.selectedIndex]);
byId("seed").onchange = ({ target }) => change("seed", [], Math.round(target.value) || 0);
byId("pin").onclick = () => change("pin", [], true);
byId("undo").onclick = () => change("undo", [], null);
byId("copy").onclick = (event) => copyCommand(event).catch(complain);
byId("browse").onclick = () => byId("file").click();
byId("file").onchange = ({ target }) => {
  upload(target.files[0]);
  target.value = "";
};
addEventListener("dragover", (event) => {
  event.preventDefault();
  byId("drop").hidden = !event.dataTransfer.types.includes("Files");
});
byId("drop").ondragleave = () => (byId("drop").hidden = true);
addEventListener("drop", (event) => {
  event.preventDefault();
  byId("drop").hidden = true;
  upload(event.dataTransfer.files[0]);
});

follow();
