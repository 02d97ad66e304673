// Which page is shown, and the keys that work on all of them.
import { activity } from "./activity.js";
import { read } from "./asking.js";
import { doctor, recall } from "./checking.js";
import { notice, put } from "./dom.js";
import { facts, open } from "./facts.js";
import { inbox } from "./inbox.js";
import { conversation, search } from "./search.js";

const pages = { search, conversation, facts, open, inbox, recall, activity, doctor };
const main = document.querySelector("main");
const tabs = [...document.querySelectorAll("nav a")];
let overview;
let latest;

async function show() {
  const [named, query] = location.hash.slice(1).split("?");
  const name = Object.hasOwn(pages, named) ? named : "search";
  const mine = (latest = pages[name](Object.fromEntries(new URLSearchParams(query)), overview));
  for (const tab of tabs) tab.ariaCurrent = tab.hash === `#${name}` ? "page" : null;
  main.ariaBusy = "true";
  const content = await mine.catch((error) => notice(error.message));
  if (mine !== latest) return;
  put(main, content).ariaBusy = null;
  const start = main.querySelector("[data-start]");
  (start ?? main).focus({ preventScroll: true });
  if (start?.matches("article")) start.scrollIntoView();
  else scrollTo(0, 0);
}

function refresh() {
  overview = read("overview");
  overview.then(({ disputes }) => put(document.getElementById("count"), disputes), () => {});
  show();
}

function move(step) {
  const rows = [...main.querySelectorAll("input[type=search], a.row")];
  const next = rows[rows.indexOf(document.activeElement) + step];
  next?.focus();
  return next;
}

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog")) return;
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step && event.target.matches("main, input[type=search], a.row") && move(step)) return event.preventDefault();
  if (event.target.matches("input, select, textarea")) return;
  if (event.key !== "/") return tabs[event.key - 1]?.click();
  event.preventDefault();
  const box = main.querySelector("input[type=search]");
  if (box) box.focus();
  else tabs[0].click();
});
addEventListener("hashchange", show);
addEventListener("changed", refresh);
refresh();
