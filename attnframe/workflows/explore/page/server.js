// Requests to the program that serves this page.

const token = new URLSearchParams(location.search).get("token");

export async function ask(path, query = {}, options = {}) {
  const response = await fetch(`api/${path}?${new URLSearchParams({ ...query, token })}`, options);
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

export const post = (change) =>
  ask("change", {}, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(change) });

/** A function that runs `work` now, or once more afterwards if it is running. */
export function coalesced(work) {
  let running = false;
  let again = false;
  return async () => {
    again = true;
    if (running) return;
    running = true;
    try {
      while (again) {
        again = false;
        await work();
      }
    } finally {
      running = false;
    }
  };
}
