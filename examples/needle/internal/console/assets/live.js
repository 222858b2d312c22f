// Keeps the approval requests, their count, and a page's #live part up to date.
// A card that has just appeared or moved is locked briefly, so that a click cannot land on the wrong request.
const byId = (id) => document.getElementById(id);
const pending = byId("pending");
const root = document.body.dataset.root;
const title = document.title;
// How long it is locked, in milliseconds.
const lockTime = 700;

async function get(path) {
  const response = await fetch(path);
  if (!response.ok) throw new Error(response.statusText);
  return response;
}

async function getPage(path) {
  return new DOMParser().parseFromString(await (await get(path)).text(), "text/html");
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
  const arrived = [...waiting].filter((card) => !byId(card.id));
  if (arrived.length) {
    // An answered card keeps its place only until another needs the room.
    const answered = pending.querySelectorAll(".settled");
    for (const card of answered) card.remove();
    pending.append(...arrived);
    for (const card of answered.length ? pending.children : arrived) {
      lock(card, true);
      setTimeout(() => lock(card, card.classList.contains("settled")), lockTime);
    }
    if (answered.length || arrived[0] === pending.firstElementChild) pending.firstElementChild.scrollIntoView({ block: "nearest" });
  }
  // Replacing what has not changed would clear a selection.
  const settled = page.getElementById("settled");
  if (!settled.isEqualNode(byId("settled"))) byId("settled").replaceWith(settled);
  return waiting.length;
}

let shown = byId("live")?.innerHTML;
async function refreshLivePart() {
  if (shown === undefined || document.hidden) return;
  const part = (await getPage(location.href)).getElementById("live");
  if (part.innerHTML === shown) return;
  shown = part.innerHTML;
  const focused = byId("live").querySelector("a:focus")?.href;
  part.querySelector("details")?.toggleAttribute("open", byId("live").querySelector("details[open]") !== null);
  byId("live").replaceWith(part);
  [...part.querySelectorAll("a")].find((link) => link.href === focused)?.focus();
}

let refreshing = false;
async function refresh() {
  if (refreshing) return;
  refreshing = true;
  try {
    showCount(pending
      ? merge(await getPage(`${root}/approvals`))
      : (await (await get(`${root}/api/approvals`)).json()).pending.length);
    await refreshLivePart();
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

// A page restored from the back/forward cache is out of date.
addEventListener("pageshow", (event) => event.persisted && location.reload());

new Worker("/assets/tick.js").onmessage = refresh;
refresh();
