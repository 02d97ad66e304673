// Asking the server, and asking the person before anything changes.
import { h, inline, notice, put } from "./dom.js";

async function ask(address, options) {
  const response = await fetch(`api/${address}`, options).catch(() => {
    throw new Error("agent-si is not answering. Run `agent-si web` again, and open the address that it prints.");
  });
  const answer = await response.json().catch(() => ({ error: "agent-si failed. Its terminal says why." }));
  if (!response.ok) throw new Error(answer.error);
  document.getElementById("read-only").hidden = !answer.read_only;
  return answer;
}

export const read = (name, parameters) => ask(`${name}?${new URLSearchParams(parameters)}`);
export const order = (name, body = {}) => ask(name, { method: "POST", body: JSON.stringify(body) });

let coming;
export const settled = () => coming;

// A part of a page that may take long, and that the rest does not wait for.
export function later(waiting, content) {
  const place = h("div", { "aria-busy": true }, h("p.quiet.waiting", waiting));
  coming = content
    .catch((error) => notice(error.message))
    .then((children) => put(place, children).removeAttribute("aria-busy"));
  return place;
}

function toast(text) {
  const line = h("span", inline(text));
  put(document.getElementById("toast"), line);
  return line;
}

export function changed(outcome) {
  const line = toast(outcome);
  // One that names a command stays until it is clicked away, so that the command can be copied.
  if (line.querySelector("code")) line.append(" ", h("button", { onclick: () => line.remove() }, "Close"));
  else setTimeout(() => line.remove(), 6000);
  dispatchEvent(new Event("changed"));
}

// A button that says so when `act` fails, and ignores a second press while it runs.
export function button(label, act, kind = "plain") {
  async function onclick() {
    if (element.ariaBusy) return;
    element.ariaBusy = "true";
    await act().catch((error) => confirmed("That did not work", h("p.text", inline(error.message))));
    element.ariaBusy = null;
  }
  const element = h(`button.${kind}`, { type: "button", onclick }, label);
  return element;
}

// One that gives an order, which a read-only page may not.
export const action = (...how) => Object.assign(button(...how), { disabled: !document.getElementById("read-only").hidden });

// True if the person chose `verb`. With no verb it only informs.
export function confirmed(title, body, verb) {
  const leave = h("button", { type: "button", onclick: () => dialog.close(), autofocus: true }, verb ? "Cancel" : "Close");
  const buttons = h("p.buttons", leave, verb && h("button.primary", { value: "yes" }, verb));
  const dialog = h("dialog", { "aria-label": title }, h("form", { method: "dialog" }, h("h2", title), body, buttons));
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => (dialog.remove(), resolve(dialog.returnValue === "yes"));
  });
}

const list = (lines) => h("ul", lines.map((line) => h("li", inline(line))));

export function forgetButton(id, next) {
  async function forget() {
    const plan = await order("forget", { id, dry_run: true });
    const also = h("input", { type: "checkbox" });
    const others = plan.still_held_by.length > 0 && [
      h("p", "The same text is also in:"),
      list(plan.still_held_by),
      h("label", also, " Forget these too"),
    ];
    const body = [h("p", "This goes from all of agent-si's files, and cannot be undone:"), list(plan.goes), others];
    if (!(await confirmed("Forget it?", body, "Forget"))) return;
    const [waiting, page] = [toast("Forgetting, and rebuilding the index…"), location.hash];
    const done = await order("forget", { id, also: also.checked }).finally(() => waiting.remove());
    if (next && location.hash === page) history.replaceState(null, "", next);
    changed("Forgotten.");
    await confirmed("Forgotten", [h("p.text", inline(done.note)), list([...done.transcripts, ...(done.remains ?? [])])]);
  }
  return action("Forget…", forget, "danger");
}
