// One column of results: a pipeline's, or the people's.

import { make, percent } from "./dom.js";

const SCORES = {
  scanmatch_distance: ["Distance from people", "scanmatch_distance on this stimulus: 0 is like people, lower is better."],
  scanmatch: ["ScanMatch", "The mean over all pairs of an observer and a person: higher is better."],
};

export class Column {
  /** `choose(observer, index)` is called when a fixation is clicked. */
  constructor(role, choose, buttons = []) {
    Object.assign(this, { role, choose, buttons: new Map() });
    this.title = make("h2");
    this.about = make("p.about");
    this.scores = make("p.scores");
    this.image = make("img", { alt: "The stimulus with its scanpaths", draggable: false });
    this.targets = make("div.targets");
    this.picture = make("div.picture", {}, this.image, this.targets);
    this.bars = make("div.bars");
    this.cursor = make("div.cursor");
    this.card = make("div.card", { hidden: true });
    this.hint = make("p.hint", {}, "Click a fixation to see what drew the gaze there.");
    this.panels = make("div.panels");
    const below = role === "people" ? [] : [make("div.timeline", {}, this.bars, this.cursor), this.hint, this.card];
    this.element = make(
      "section.column",
      { id: role },
      make("div.heading", {}, make("div.title", {}, this.title, ...buttons), this.about, this.scores),
      make("div.viewing", {}, this.picture, ...below),
      this.panels,
    );
  }

  describe(side, observer, seconds) {
    this.observer = Math.min(observer, side.scanpaths.length - 1);
    const count = side.scanpaths.reduce((sum, path) => sum + path.length, 0) / side.scanpaths.length;
    this.title.textContent = side.name;
    const about = [`${side.observers} observer${side.observers > 1 ? "s" : ""}, ${count.toFixed(1)} fixations each`, ...side.settings];
    this.about.textContent = this.about.title = about.join(" · ");
    this.scores.replaceChildren(
      ...Object.entries(side.scores).map(([name, value]) =>
        make("span", { title: SCORES[name][1] }, `${SCORES[name][0]} `, make("b", {}, value?.toFixed(3) ?? "undefined")),
      ),
    );
    this.bars.replaceChildren(
      ...side.scanpaths[this.observer].map(([, , onset, duration], index) => {
        const bar = this.fixationButton(this.observer, index);
        Object.assign(bar.style, { left: `${(100 * onset) / seconds}%`, width: `${(100 * duration) / seconds}%` });
        bar.title = `Fixation ${index + 1}: ${Math.round(1000 * duration)} ms from ${onset.toFixed(2)} s`;
        bar.append(make("span", {}, String(index + 1)));
        return bar;
      }),
    );
  }

  /** Resolves when the picture can be painted. */
  show({ image, panels = [], targets = [] }, played) {
    this.image.src = image;
    this.cursor.style.left = `${100 * played}%`;
    this.showTargets(targets);
    while (this.panels.children.length > panels.length) this.panels.lastChild.remove();
    panels.forEach((panel, index) => {
      const figure = this.panels.children[index] ?? this.panels.appendChild(emptyPanel());
      const [picture, name, note] = figure.querySelectorAll("img, b, span");
      Object.assign(picture, { src: panel.image, alt: panel.name });
      name.textContent = panel.name;
      note.textContent = panel.note;
    });
    // It is refused when a newer picture has taken this one's place.
    return this.image.decode().catch(() => {});
  }

  /** Buttons are kept, so that a click which spans two frames still lands. */
  showTargets(targets) {
    const kept = new Map();
    targets.forEach(({ observer, index, circle: [x, y, radius], coming }, order) => {
      const key = `${observer}/${index}`;
      const button = this.buttons.get(key) ?? this.targets.appendChild(this.fixationButton(observer, index));
      Object.assign(button.style, { left: `${100 * x}%`, top: `${100 * y}%`, width: `${200 * radius}%` });
      button.style.zIndex = coming ? 0 : order + 1;
      button.classList.toggle("coming", coming);
      kept.set(key, button);
    });
    for (const [key, button] of this.buttons) if (!kept.has(key)) button.remove();
    this.buttons = kept;
    this.mark(this.marked);
  }

  fixationButton(observer, index) {
    const ariaLabel = `Fixation ${index + 1} of observer ${observer}`;
    const button = make("button", { ariaLabel, onclick: () => this.choose(observer, index) });
    button.dataset.fixation = `${observer}/${index}`;
    return button;
  }

  mark(key) {
    this.marked = key;
    for (const button of this.element.querySelectorAll("[data-fixation]")) {
      button.classList.toggle("chosen", button.dataset.fixation === key);
    }
  }

  /** Shows what made the mass at a fixation, or with no arguments puts that away. */
  explain(chosen, [x, y, onset, duration] = [], found = null) {
    this.card.hidden = !found;
    this.hint.hidden = Boolean(found);
    this.mark(found && `${chosen.observer}/${chosen.index}`);
    if (!found) return;
    const facts = `${onset.toFixed(2)} s, for ${Math.round(1000 * duration)} ms, at (${Math.round(x)}, ${Math.round(y)})`;
    const inhibited = found.inhibited >= 0.005 ? `, after inhibition took ${percent(found.inhibited)} of it` : "";
    const verdict =
      found.density < 0.005
        ? "There was next to no mass within 1° when the fixation began."
        : `When it began, the mass within 1° was ${found.density.toPrecision(2)} times the mean${inhibited}.`;
    const rows = found.sources.map(({ name, here, everywhere }) =>
      make(
        "tr",
        {},
        make("th", {}, name),
        make("td", {}, make("progress", { value: here })),
        make("td", {}, percent(here)),
        make("td", {}, percent(everywhere)),
      ),
    );
    const headings = make("tr", {}, ...["Source", "", "Here", "Overall"].map((text) => make("th", {}, text)));
    this.card.replaceChildren(
      make("button.remove", { ariaLabel: "Close", onclick: () => this.choose() }, "×"),
      make("h3", {}, `Fixation ${chosen.index + 1} `, make("span", {}, facts)),
      make("table", {}, make("thead", {}, headings), make("tbody", {}, ...rows)),
      make("p", {}, verdict),
    );
  }
}

const emptyPanel = () => make("figure", {}, make("img", { draggable: false }), make("figcaption", {}, make("b"), " ", make("span")));
