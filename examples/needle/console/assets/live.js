// Keeps the inbox, and the count of what waits in it, up to date. A card never moves
// or leaves, so that a click cannot land on a request that it was not meant for.
const byId = (id) => document.getElementById(id);
const pending = byId("pending");
const title = document.title;
// A new card takes no answer for this long, in milliseconds.
const settlingTime = 700;

async function get(path) {
  const response = await fetch(path);
  if (!response.ok) throw new Error(response.statusText);
  return response;
}

function showCount(count) {
  const badge = byId("waiting");
  if (count > Number(badge.textContent)) byId("news").textContent = `Commands waiting for approval: ${count}`;
  badge.textContent = count;
  badge.hidden = count === 0;
  document.title = count ? `(${count}) ${title}` : title;
}

// A button that is really disabled would drop the focus.
function lock(card, locked) {
  card.classList.toggle("locked", locked);
  for (const button of card.querySelectorAll("button")) button.ariaDisabled = locked;
}

function merge(page) {
  const waiting = page.querySelectorAll(".request");
  for (const card of pending.querySelectorAll(".request:not(.settled)")) {
    const still = page.getElementById(card.id);
    const status = (still ?? page.querySelector(`[data-for="${card.id}"]`))?.querySelector(".status");
    card.querySelector(".status").replaceChildren(status?.firstChild.cloneNode(true) ?? "settled");
    if (!still) {
      card.classList.add("settled");
      lock(card, true);
    }
  }
  for (const card of waiting) {
    if (byId(card.id)) continue;
    lock(card, true);
    pending.append(card);
    setTimeout(() => lock(card, card.classList.contains("settled")), settlingTime);
  }
  // Replacing what has not changed would clear a selection.
  const settled = page.getElementById("settled");
  if (!settled.isEqualNode(byId("settled"))) byId("settled").replaceWith(settled);
  return waiting.length;
}

let refreshing = false;
async function refresh() {
  if (refreshing) return;
  refreshing = true;
  try {
    showCount(pending
      ? merge(new DOMParser().parseFromString(await (await get("/approvals")).text(), "text/html"))
      : (await (await get("/api/approvals")).json()).pending.length);
    byId("lost").hidden = true;
  } catch {
    byId("lost").hidden = false;
  }
  refreshing = false;
}

pending?.addEventListener("submit", async (event) => {
  event.preventDefault();
  const card = event.target;
  if (card.classList.contains("locked")) return;
  const body = new URLSearchParams(new FormData(card, event.submitter));
  lock(card, true);
  const response = await fetch(card.action, { method: "POST", body, redirect: "manual" }).catch(() => null);
  // With a conflict, the next refresh shows how the request was settled instead.
  if (response?.type !== "opaqueredirect" && response?.status !== 409) {
    lock(card, card.classList.contains("settled"));
    alert("Your answer was not recorded. Try again, or see the terminal that runs needle serve.");
  }
  refresh();
});

addEventListener("keydown", (event) => {
  if (event.key === "/" && byId("search") && !event.target.matches("input") && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    byId("search").focus();
  }
});

new Worker("/assets/tick.js").onmessage = refresh;
refresh();
