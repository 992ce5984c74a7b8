// The controls of the open pipeline, as the server describes them.

import { make } from "./dom.js";
import { INPUTS } from "./inputs.js";

export class Form {
  constructor(root, change, opened) {
    Object.assign(this, { root, change, opened, rows: new Map() });
  }

  /** A section is built anew only when its shape changes, so that a slider can be held while results come in. */
  show(sections, problems) {
    sections.forEach((section, index) => {
      const shape = JSON.stringify(shapeOf(section));
      const old = this.root.children[index];
      if (shape === old?.shape) return;
      const focused = old?.contains(document.activeElement) && document.activeElement.closest("[data-path]").dataset.path;
      const element = Object.assign(this.row(section, "section"), { shape });
      if (old) old.replaceWith(element);
      else this.root.append(element);
      for (const [key, row] of this.rows) {
        if (!row.element.isConnected) this.rows.delete(key);
        else if (row.element.dataset.path === focused) row.element.querySelector("select, input")?.focus({ preventScroll: true });
      }
    });
    for (const control of sections.flatMap(walk)) {
      const row = this.rowAt(control.keys);
      const own = problems.filter((problem) => this.rowAt(problem.keys) === row);
      row.input?.show(control.value);
      row.problems.replaceChildren(...own.map((problem) => make("p", {}, problem.text)));
    }
  }

  rowAt(keys) {
    return this.rows.get(JSON.stringify(keys));
  }

  reveal(keys) {
    const { element } = this.rowAt(keys);
    for (let each = element; each; each = each.parentElement.closest("details")) each.open = true;
    element.scrollIntoView({ block: "center", behavior: "smooth" });
  }

  row(control, tag = "div") {
    const { keys, label } = control;
    const change = (action, value) => this.change(action, keys, value);
    const isOff = control.unset !== null && control.value === null;
    const input = isOff ? null : INPUTS[control.kind]?.(control, (value) => change("set", value));
    const folds = control.kind === "stage" && keys.length > 1;
    const path = keys.join(".");
    const head = make(
      folds ? "summary.head" : "div.head",
      {},
      control.unset &&
        make("input", { type: "checkbox", checked: !isOff, ariaLabel: `Set ${label}`, onchange: () => change("toggle", isOff) }),
      make(tag === "section" ? "h2.label" : "span.label", { title: path }, label),
      isOff && make("span.off", {}, control.unset),
      ...(input?.parts ?? []),
      control.removable && make("button.remove", { ariaLabel: `Remove ${label}`, onclick: () => change("remove", null) }, "×"),
    );
    const problems = make("div.problem");
    const element = make(
      `${folds ? "details" : tag}.control.${control.kind}`,
      {},
      head,
      control.help && make("p.help", {}, control.help),
      problems,
      control.children.length && make("div.children", {}, ...control.children.map((child) => this.row(child))),
      control.kind === "entries" && !isOff && adder(control, (value) => change("add", value)),
    );
    element.dataset.path = path;
    if (folds) Object.assign(element, { open: this.opened[path], ontoggle: () => (this.opened[path] = element.open) });
    this.rows.set(JSON.stringify(keys), { element, input, problems, control });
    return element;
  }
}

function adder({ options }, add) {
  const onchange = ({ target }) => {
    add(target.value);
    target.value = "";
  };
  if (!options.length) return make("input.add", { placeholder: "Name another…", ariaLabel: "Name another", onchange });
  const offered = options.map((name) => new Option(name));
  return make("select.add", { ariaLabel: "Add a feature", onchange }, new Option("Add a feature…", ""), ...offered);
}

const walk = (control) => [control, ...control.children.flatMap(walk)];

const shapeOf = ({ value, children, ...rest }) => [rest, rest.unset && value === null, children.map(shapeOf)];
