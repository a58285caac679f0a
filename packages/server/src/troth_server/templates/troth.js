// Submits a card's approve, reject or undo without reloading the page. Every form here also works without this script.
"use strict";

const NEAR_PIXELS = 24;
const BURST_MS = 1500;
const LAST_CLICK = "troth:last-click";

document.documentElement.classList.add("scripted");

// Ignore the second click of a double click, or it could approve whatever has moved under the pointer.
// The first click may have loaded this page, so the last click is kept in sessionStorage.
let last = withStorage(() => JSON.parse(sessionStorage.getItem(LAST_CLICK)));
if (last) last.scroll = null;

function withStorage(use) {
  try {
    return use();
  } catch {
    return null; // a browser may refuse storage
  }
}

function rememberClick(click) {
  last = click;
  withStorage(() => sessionStorage.setItem(LAST_CLICK, JSON.stringify(click)));
}

function isNear(event) {
  return last !== null && Math.hypot(event.clientX - last.x, event.clientY - last.y) < NEAR_PIXELS;
}

addEventListener("pointermove", (event) => last && !isNear(event) && rememberClick(null));
addEventListener("wheel", () => last && rememberClick(null), { passive: true });
addEventListener("click", (event) => {
  if (event.detail === 0) return; // from the keyboard
  const isStill = isNear(event) && (last.scroll === null || last.scroll === scrollY);
  const isRepeat = event.detail > 1 || (isStill && Date.now() - last.at < BURST_MS);
  rememberClick({ x: event.clientX, y: event.clientY, scroll: scrollY, at: Date.now() });
  const inRuledCard = event.target.closest(".case[data-ruled], .case[aria-busy]");
  if (isRepeat && (inRuledCard || event.target.closest("button[data-rules]"))) event.preventDefault();
}, true);

addEventListener("submit", async (event) => {
  const card = event.target;
  if (!card.matches("form.case")) return;
  event.preventDefault();
  if (card.ariaBusy || !event.submitter) return;
  const body = new URLSearchParams(new FormData(card, event.submitter));
  card.ariaBusy = "true";
  try {
    const reply = await fetch(card.action, { method: "POST", body, headers: { "X-Troth-Card": "1" } });
    const page = parse(await reply.text());
    const fresh = page.querySelector("form.case");
    if (fresh) replace(card, fresh);
    else warn(card, page.querySelector("[role=alert]")?.textContent, reply.status === 401);
  } catch {
    warn(card);
  }
  card.ariaBusy = null;
});

function parse(html) {
  return new DOMParser().parseFromString(html, "text/html");
}

function replace(card, fresh) {
  fresh.style.minHeight = `${card.getBoundingClientRect().height}px`; // so that nothing below moves up
  fresh.dataset.ruled = "";
  const hasFocus = card.contains(document.activeElement) || document.activeElement === document.body;
  card.replaceWith(fresh);
  // Focus the message, not a button, which a held-down key would press.
  if (hasFocus) fresh.querySelector("[role=alert], [role=status]")?.focus({ preventScroll: true });
  refresh().catch(() => {});
}

function warn(card, text, mustSignIn) {
  const notice = document.createElement("p");
  notice.className = "notice bad";
  notice.role = "alert";
  notice.textContent = text ?? "The server didn’t answer, so this may not be stored. It’s safe to press again.";
  if (mustSignIn) {
    const link = Object.assign(document.createElement("a"), { href: "/review", target: "_blank" });
    link.textContent = "Sign in in a new tab";
    notice.append(" ", link, ", then press the button again.");
  }
  card.querySelector("[role=alert]")?.remove();
  card.append(notice);
}

// Reloads the parts that a ruling changes: the count of cases, and the facts below the cards.
async function refresh() {
  const page = parse(await (await fetch(location.href)).text());
  for (const part of document.querySelectorAll("[data-refresh]")) {
    const fresh = page.getElementById(part.id);
    if (fresh && !part.querySelector("details[open]")) part.replaceWith(fresh);
  }
}

addEventListener("change", async ({ target }) => {
  if (target.dataset.fills && target.files[0]) {
    document.getElementById(target.dataset.fills).value = await target.files[0].text();
  }
});
