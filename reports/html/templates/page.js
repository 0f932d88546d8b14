// The page reads without this script. It adds the slider, the theme switch, and unfolding.
"use strict";

const byId = (id) => document.getElementById(id);
const list = byId("events");
const slider = byId("slider");
const rows = [...list.children];
let current = null;

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

function show(seq) {
  const row = rows[seq - 1];
  if (!row) return;
  const { phase, place, counts } = row.dataset;
  const [calls, answers, falls, tokens] = counts.split(" ").map(Number);
  const told = row.querySelector("span").textContent;
  current?.removeAttribute("aria-current");
  (current = row).setAttribute("aria-current", "step");
  slider.value = seq;
  slider.setAttribute("aria-valuetext", `Event ${seq} of ${rows.length}, ${phase}: ${told}`);
  byId("future").style.left = `${place}%`;
  byId("future").hidden = seq === rows.length;
  const parts = [`Event ${seq} of ${rows.length}`, phase];
  if (counts) parts.push(counted(calls, "call"), counted(answers, "answer"));
  if (falls) parts.push(`${falls} failed`);
  if (tokens) parts.push(counted(tokens, "token"));
  byId("state").textContent = parts.join(" · ");
  for (const part of document.querySelectorAll(".machine [data-from]")) {
    part.classList.toggle("taken", part.dataset.from !== "" && Number(part.dataset.from) <= seq);
    part.classList.toggle("now", part.dataset.phase === phase);
  }
  list.scrollTop = row.offsetTop - Math.max((list.clientHeight - row.offsetHeight) / 2, 0);
}

function reveal() {
  const target = byId(location.hash.slice(1));
  if (!target) return;
  for (let fold = target.closest("details"); fold; fold = fold.parentElement.closest("details")) {
    fold.open = true;
  }
  if (target.parentElement === list) {
    target.querySelector("details")?.setAttribute("open", "");
    show(rows.indexOf(target) + 1);
    list.scrollTop = target.offsetTop;
    list.closest(".player").scrollIntoView();
    slider.focus({ preventScroll: true });
  } else {
    target.scrollIntoView({ block: target.matches("tr") ? "center" : "start" });
  }
}

byId("controls").hidden = byId("theme").hidden = false;
slider.addEventListener("input", () => show(Number(slider.value)));
byId("back").addEventListener("click", () => show(Number(slider.value) - 1));
byId("forth").addEventListener("click", () => show(Number(slider.value) + 1));
list.addEventListener("click", ({ target }) => {
  if (!target.closest("details") && getSelection().isCollapsed) show(rows.indexOf(target.closest("li")) + 1);
});
byId("theme").addEventListener("click", () => {
  const root = document.documentElement;
  const theme = root.dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  root.dataset.theme = theme === "dark" ? "light" : "dark";
});

addEventListener("hashchange", reveal);
// Following the same link again changes no hash, though the slider may have moved since.
addEventListener("click", ({ target }) => {
  if (target.closest("a")?.hash === location.hash) setTimeout(reveal);
});

// Paper cannot be unfolded.
let unfolded = [];
addEventListener("beforeprint", () => {
  show(rows.length);
  unfolded = [...document.querySelectorAll("details:not([open])")];
  for (const fold of unfolded) fold.open = true;
});
addEventListener("afterprint", () => {
  for (const fold of unfolded) fold.open = false;
});

show(rows.length);
reveal();
