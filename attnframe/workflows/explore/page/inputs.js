// An input for each kind of control. Each gives its `parts`, and `show`s a value from the server.

import { make, offer } from "./dom.js";

/** Where a slider's positions from 0 to 1 lie. A wide range has `around` in the middle, and is finer below it. */
function scale({ bounds, whole }, around) {
  let low = bounds.minimum ?? bounds.exclusiveMinimum;
  let high = bounds.maximum ?? bounds.exclusiveMaximum ?? Infinity;
  const size = Math.abs(around) || 1;
  let power = 1;
  if (low === undefined) {
    high = Math.min(high, around + 4 * size);
    low = around - 4 * size;
  } else if (high - low > 10) {
    high = Math.min(high, low + 8 * (Math.abs(around - low) || size));
    power = 3;
  }
  return {
    first: "exclusiveMinimum" in bounds ? 0.01 : 0,
    last: high === bounds.exclusiveMaximum ? 0.99 : 1,
    holds: (value) => low <= value && value <= high,
    position: (value) => (Math.max(value - low, 0) / (high - low)) ** (1 / power),
    value(position) {
      const value = low + (high - low) * position ** power;
      return whole ? Math.round(value) : Math.min(Math.max(Number(value.toPrecision(3)), low), high);
    },
  };
}

const written = (value) => (typeof value === "number" && Math.abs(value) >= 1e6 ? value.toExponential() : (value ?? ""));

function number(control, set) {
  const box = make("input.number", { type: "text", inputMode: "decimal", ariaLabel: control.label });
  const slider = make("input", { type: "range", step: 0.005, ariaLabel: control.label });
  let range;
  function place(value) {
    if (!range?.holds(value)) range = scale(control, Number(value) || 0);
    Object.assign(slider, { min: range.first, max: range.last });
    slider.value = range.position(value);
  }
  slider.oninput = () => {
    const value = range.value(slider.valueAsNumber);
    box.value = written(value);
    set(value);
  };
  box.onchange = () => {
    const text = box.value.trim();
    // What is no number goes as it is, and comes back as a problem that says what is wrong.
    set(text === "" ? null : Number.isFinite(Number(text)) ? Number(text) : text);
  };
  return {
    parts: [box, make("span.unit", {}, control.unit), slider],
    show(value) {
      if (!isBeingTyped(box)) box.value = written(value);
      if (!range || range.value(slider.valueAsNumber) !== value) place(value);
    },
  };
}

function choice(control, set) {
  const select = make("select", { ariaLabel: control.label, onchange: () => set(control.options[select.selectedIndex]) });
  return { parts: [select], show: (value) => offer(select, control.options.map(String), control.options.indexOf(value)) };
}

function names(control, set) {
  const onchange = () => set(control.options.filter((_, index) => boxes[index].checked));
  const boxes = control.options.map(() => make("input", { type: "checkbox", onchange }));
  return {
    parts: [make("span.names", {}, ...boxes.map((box, index) => make("label", {}, box, control.options[index])))],
    show: (value) => boxes.forEach((box, index) => (box.checked = value.includes(control.options[index]))),
  };
}

function toggle(control, set) {
  const box = make("input", { type: "checkbox", ariaLabel: control.label, onchange: () => set(box.checked) });
  return { parts: [box], show: (value) => (box.checked = value) };
}

function text(control, set) {
  const box = make("input.text", { type: "text", ariaLabel: control.label, onchange: () => set(box.value) });
  return { parts: [box], show: (value) => isBeingTyped(box) || (box.value = value ?? "") };
}

function file() {
  const name = make("span.file", { title: "Files are named in a spec file, or with --set." });
  return { parts: [name], show: (value) => (name.textContent = value ?? "no file named") };
}

let typedInto = null;
addEventListener("input", (event) => (typedInto = event.target), true);
for (const name of ["change", "focusout"]) addEventListener(name, () => (typedInto = null), true);
const isBeingTyped = (box) => box === typedInto;

export const INPUTS = { number, choice, names, switch: toggle, text, yaml: text, file, stage: choice };
