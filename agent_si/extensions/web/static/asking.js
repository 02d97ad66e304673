// Asking the server, and asking the person before anything changes.
import { h, notice, put } from "./dom.js";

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

// A part of a page that may take long, and that the rest does not wait for.
export function later(waiting, content) {
  const place = h("div", { "aria-busy": true }, h("p.quiet", waiting));
  content
    .catch((error) => notice(error.message))
    .then((children) => put(place, children).removeAttribute("aria-busy"));
  return place;
}

export function toast(text) {
  const line = h("span", text);
  put(document.getElementById("toast"), line);
  setTimeout(() => line.remove(), 8000);
}

export function changed(outcome) {
  toast(outcome);
  dispatchEvent(new Event("changed"));
}

export function action(label, act, kind = "plain") {
  async function onclick() {
    if (button.ariaBusy) return;
    button.ariaBusy = "true";
    await act().catch((error) => toast(error.message));
    button.ariaBusy = null;
  }
  const disabled = !document.getElementById("read-only").hidden;
  const button = h(`button.${kind}`, { type: "button", onclick, disabled }, label);
  return button;
}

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

const list = (lines) => h("ul", lines.map((line) => h("li", line)));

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
    toast("Forgetting, and rebuilding the index…");
    const done = await order("forget", { id, also: also.checked });
    if (next) history.replaceState(null, "", next);
    changed("Forgotten.");
    await confirmed("Forgotten", [h("p.text", done.note), list([...done.transcripts, ...(done.remains ?? [])])]);
  }
  return action("Forget…", forget, "danger");
}
