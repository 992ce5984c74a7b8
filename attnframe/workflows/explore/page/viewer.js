// The results at one moment of the viewing, and the controls that move through it.

import { Column } from "./column.js";
import { byId, make } from "./dom.js";
import { ask, coalesced } from "./server.js";

export class Viewer {
  /** `view` holds what the user is looking at, and is kept across reloads. A time of null is the end. */
  constructor(view, change, complain) {
    Object.assign(this, { view, playing: false, state: null });
    const button = (text, title, ...asked) => make("button", { title, onclick: () => change(...asked) }, text);
    const pinned = [
      make("span.badge", {}, "pinned"),
      button("Swap", "Tune this one, and pin the other", "swap", [], null),
      button("Unpin", "Put this one away", "pin", [], false),
    ];
    const column = (role, buttons) => new Column(role, (observer, index) => this.choose(role, observer, index), buttons);
    this.columns = { open: column("open"), pinned: column("pinned", pinned), people: column("people") };
    this.columns.people.title.textContent = "People";
    this.draw = coalesced(() => this.drawMoment().catch(complain));
    this.explain = coalesced(() => this.explainChosen().catch(complain));

    const look = (changes) => {
      Object.assign(view, changes);
      this.show(this.state);
    };
    byId("time").oninput = ({ target }) => this.seek(target.valueAsNumber);
    byId("play").onclick = () => this.play(!this.playing);
    byId("speed").onchange = ({ target }) => (view.speed = target.value);
    byId("observer").oninput = ({ target }) => look({ observer: Math.max(Math.round(target.value) || 0, 0), chosen: null });
    byId("together").onchange = ({ target }) => look({ together: target.checked });
    byId("speed").value = view.speed;
    byId("together").checked = view.together;
  }

  get time() {
    return Math.min(this.view.time ?? Infinity, this.seconds);
  }

  show(state) {
    this.state = state;
    const sides = Object.entries(state.sides);
    if (!sides.length) return;
    this.seconds = Math.max(...sides.map(([, side]) => side.duration_s));
    const last = Math.max(...sides.map(([, side]) => side.scanpaths.length)) - 1;
    this.view.observer = Math.min(this.view.observer, last);
    Object.assign(byId("observer"), { max: last, value: this.view.observer });
    byId("time").max = Math.ceil(100 * this.seconds) / 100;
    for (const [role, side] of sides) this.columns[role].describe(side, this.view.observer, this.seconds);

    const root = byId("columns");
    const shown = Object.values(this.columns).filter(({ role }) => (role === "people" ? state.people : state.sides[role]));
    if (shown.length !== root.children.length || shown.some(({ element }) => !element.isConnected)) {
      root.replaceChildren(...shown.map(({ element }) => element));
    }
    const [width, height] = sides[0][1].size;
    root.dataset.count = shown.length;
    root.dataset.shape = width > 1.15 * height ? "wide" : "tall";
    root.style.setProperty("--aspect", width / height);
    this.draw();
    this.explain();
  }

  seek(time) {
    this.play(false);
    this.view.time = time >= this.seconds ? null : time;
    this.draw();
  }

  choose(role, observer, index) {
    const fixation = this.state.sides[role].scanpaths[observer]?.[index];
    this.play(false);
    Object.assign(this.view, fixation ? { chosen: { role, observer, index }, observer, time: fixation[2] } : { chosen: null });
    this.show(this.state);
  }

  play(playing) {
    this.playing = playing && this.seconds > 0;
    byId("play").ariaLabel = this.playing ? "Pause" : "Play";
    cancelAnimationFrame(this.request);
    if (!this.playing) return;
    this.view.time ??= 0;
    let before;
    const step = (now) => {
      const time = this.time + ((now - (before ?? now)) / 1000) * this.view.speed;
      before = now;
      if (time >= this.seconds) return this.seek(time);
      this.view.time = time;
      this.draw();
      this.request = requestAnimationFrame(step);
    };
    this.request = requestAnimationFrame(step);
  }

  async drawMoment() {
    if (!this.seconds) return;
    const { time, state, view } = this;
    byId("time").value = view.time ?? byId("time").max;
    const moment = await ask("moment", { time_s: time, observer: view.observer, together: view.together });
    byId("clock").textContent = `${time.toFixed(2)} s`;
    if (moment.people) {
      const whose = moment.people.observer === null ? "" : ` · the scanpath of ${moment.people.observer}`;
      this.columns.people.about.textContent = `${state.people} trials${whose}`;
    }
    await Promise.all(Object.entries(moment).map(([role, shown]) => this.columns[role].show(shown, time / this.seconds)));
    // For programs that drive the page, and wait for a change to show.
    Object.assign(byId("columns").dataset, { answered: state.answered, time });
  }

  async explainChosen() {
    const { chosen } = this.view;
    const fixation = chosen && this.state.sides[chosen.role]?.scanpaths[chosen.observer]?.[chosen.index];
    const found = fixation && (await ask(`sources/${chosen.role}`, chosen));
    for (const column of Object.values(this.columns)) {
      if (found && column.role === chosen.role) column.explain(chosen, fixation, found);
      else column.explain();
    }
  }
}
