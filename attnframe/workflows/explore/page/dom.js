// Elements are only ever made here, from text, so no name can become markup.

export const byId = (id) => document.getElementById(id);

export function make(tag, properties = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = Object.assign(document.createElement(name), properties);
  element.classList.add(...classes);
  element.append(...children.filter(Boolean));
  return element;
}

/** Leaves the options alone while they are the same, so that an open list stays open. */
export function offer(select, labels, chosen) {
  const key = JSON.stringify(labels);
  if (select.offered !== key) select.replaceChildren(...labels.map((label) => new Option(label)));
  select.offered = key;
  select.selectedIndex = chosen;
}

export const percent = (share) => `${Math.round(100 * share)}%`;
