// Search as you type, and the conversation that a hit opens.
import { forgetButton, read, toast } from "./asking.js";
import { code, counted, empty, h, hitRow, link, marked, meta, notice, notices, prose, put } from "./dom.js";
import { shortName, tag, when } from "./dom.js";

const SIDES = { truth: "Facts and notes", history: "Conversations" };
const HARNESSES = { claude: "Claude Code", codex: "Codex", grok: "Grok", session: "Other" };
const PAUSE = 60;

export async function search(given, overview) {
  const { sides, projects } = await overview;
  const select = (name, label, options) => {
    const option = ([value, text]) => h("option", { value, selected: value === given[name] }, text);
    return h("label", label, h("select", { name }, [["", "All"], ...options].map(option)));
  };
  const date = (name, label) => h("label", label, h("input", { type: "date", name, value: given[name] }));
  const twins = (name) => projects.filter((other) => shortName(other) === shortName(name)).length > 1;
  const box = { type: "search", name: "q", value: given.q, autocomplete: "off", "data-start": "" };
  const form = h(
    "form",
    { role: "search", onsubmit: (event) => event.preventDefault() },
    h("input", { ...box, "aria-label": "Search", placeholder: "Search facts, notes and past conversations" }),
    h(
      "div.filters",
      select("side", "Side", sides.map((side) => [side, SIDES[side] ?? side])),
      select("harness", "Harness", Object.entries(HARNESSES)),
      select("project", "Project", projects.map((name) => [name, twins(name) ? name : shortName(name)])),
      date("since", "From"),
      date("until", "To"),
    ),
  );
  const results = h("div.results");
  const parameters = () => Object.fromEntries([...new FormData(form)].filter(([, value]) => value));
  let timer;
  let latest;

  async function update() {
    const mine = (latest = found(parameters(), () => results.isConnected && mine === latest && update()));
    const content = await mine;
    if (mine === latest) put(results, content);
  }

  form.oninput = () => {
    history.replaceState(null, "", link("search", parameters()));
    clearTimeout(timer);
    timer = setTimeout(update, PAUSE);
  };
  form.elements.q.addEventListener("keydown", async ({ key }) => {
    if (key !== "Enter") return;
    clearTimeout(timer);
    await update();
    results.querySelector("a.row")?.click();
  });
  await update();
  return [form, results];
}

async function found(parameters, again) {
  if (!parameters.q?.trim()) return empty('Type a few words, a file name or a "quoted phrase".');
  try {
    const answer = await read("search", parameters);
    if (answer.indexing) setTimeout(again, 1500);
    const { hits } = answer;
    const summary = h("p.quiet", { role: "status" }, hits.length ? counted(hits.length, "best hit") : "Nothing found.");
    return [notices(answer), summary, h("div.rows", hits.map((hit) => hitRow(hit, parameters.q)))];
  } catch (error) {
    return notice(error.message);
  }
}

export async function conversation({ id, offset = 0, q }) {
  const first = await read("conversation", { id, offset });

  function message({ offset, at, who, author, kind, text }) {
    const start = offset === first.offset ? "" : null;
    return h(
      `article.message.${author === "person" ? "person" : "other"}`,
      { tabindex: -1, "data-start": start, "data-offset": offset },
      meta(h("strong", who), when(at, "short")),
      ["call", "error", "shell"].includes(kind) ? code(marked(text, q)) : prose(text, q),
    );
  }

  // Stretches overlap, so each adds only what lies beyond `edge`.
  function more(direction, stretch) {
    if (stretch[direction] === null) return [];
    const up = direction === "earlier";
    const edge = stretch.messages.at(up ? 0 : -1).offset;
    async function load() {
      const next = await read("conversation", { id, offset: stretch[direction] });
      const added = next.messages.filter((one) => (up ? one.offset < edge : one.offset > edge)).map(message);
      button.replaceWith(...(up ? [...more(direction, next), ...added] : [...added, ...more(direction, next)]));
      added.at(up ? -1 : 0)?.focus();
    }
    const onclick = () => load().catch((error) => toast(error.message));
    const button = h("button.more", { onclick }, `Show ${direction} messages`);
    return [button];
  }

  return [
    h("div.heading", h("h1", first.title), forgetButton(id, "#search")),
    meta(tag(first.harness), first.project, id),
    more("earlier", first),
    first.messages.map(message),
    more("later", first),
  ];
}
