// All that awaits a decision: disputes, and whatever the extensions list.
import { action, changed, confirmed, forgetButton, later, order, read } from "./asking.js";
import { code, empty, h, link, meta, notice, put, tag, when } from "./dom.js";
import { named, sides } from "./facts.js";

export async function inbox() {
  const { disputes } = await read("disputes");
  const others = read("awaiting").then(({ items, undoable, problems }) => [
    problems.map(notice),
    !items.length && !disputes.length && empty("Nothing awaits your decision."),
    items.map(openItem),
    undoable.length > 0 && [h("h2", "Done, and yours to undo"), undoable.map(doneItem)],
  ]);
  return [h("h1", "Inbox"), disputes.map(dispute), later("Asking the extensions…", others)];
}

function dispute(fact) {
  const { key, where } = named(fact);
  const title = h("h3", h("a", { href: link("open", { id: fact.id }) }, key));
  return h("article.card", h("div.heading", title, forgetButton(fact.id)), meta(tag("disputed", "warn"), where), sides(fact));
}

function choiceButton({ extension, id, text }, choice) {
  async function decide() {
    const wording = h("textarea", { required: true, rows: 3, autofocus: true });
    const body = [h("p", text), choice.asks && h("label", choice.asks, wording)];
    if (!(await confirmed(`${choice.label}?`, body, "Confirm"))) return;
    changed((await order("decide", { extension, id, choice: choice.value, wording: wording.value })).outcome);
  }
  return action(choice.label, decide, choice.side === null ? "plain" : "primary");
}

function buttons(item, side) {
  const choices = item.choices.filter((choice) => choice.side === side);
  return choices.map((choice) => choiceButton(item, choice));
}

function openItem(item) {
  const side = ({ text, about, id, offset }, number) => {
    const page = /^\w+:[0-9a-f]{12}$/.test(id) ? "conversation" : "open";
    const source = id && h("a", { href: link(page, { id, offset }) }, "Open");
    return h("div.side", h("blockquote", text), meta(about, source), buttons(item, number));
  };
  return h(
    "article.card",
    h("h3", item.title || item.text),
    meta(tag(item.extension, "warn"), item.at && when(item.at)),
    h("div.sides", item.sides.map(side)),
    item.choices.length ? h("p.choices", buttons(item, null)) : code(item.command),
  );
}

function doneItem(item) {
  const place = h("div");
  const line = (text) => h(`span.${{ "+": "added", "-": "removed", "@": "quiet" }[text[0]] ?? "same"}`, `${text}\n`);
  const diff = () => read("diff", { extension: item.extension, id: item.id });
  const lines = ({ diff }) => code(diff.trimEnd().split("\n").map(line));
  const ontoggle = ({ target }) => put(place, target.open && later("Reading…", diff().then(lines)));
  return h(
    "article.card",
    h("div.heading", h("h3", item.text), buttons(item, null)),
    meta(tag(item.extension), when(item.at, "short"), item.id),
    h("details", { ontoggle }, h("summary", "What it changed"), place),
  );
}
