// The served page. It calls the same API as any other client, and shows the market as the server draws it.

const form = document.querySelector("form"), fields = form.elements, submit = form.querySelector("[type=submit]");
const result = document.getElementById("result"), offline = document.getElementById("offline");
const weightFields = [...form.querySelectorAll("[name^='weights.']")].map((field) => [field.name.split(".")[1], field]);
const NO_ANSWER = "The server did not answer. When it is back, the market below shows whether it took this.";

// What is not a number is sent as text, for the server to refuse along with every other fault.
const numberIn = (field) => (field.validity.badInput ? "?" : field.value === "" ? null : field.valueAsNumber);

function posting() {
  const seats = [...form.querySelectorAll("[data-bidder]")].filter((seat) => seat.previousElementSibling.control.checked);
  return {
    ...Object.fromEntries(["title", "scorer"].map((name) => [name, fields[name].value])),
    ...Object.fromEntries(["budget_usd", "deadline_days", "rounds", "seed"].map((name) => [name, numberIn(fields[name])])),
    ...Object.fromEntries(["high_risk", "new_market"].map((name) => [name, fields[name].checked])),
    ...(fields.direct_to.value ? { direct_to: fields.direct_to.value } : { routing: fields.routing.value }),
    acceptance_criteria: fields.acceptance_criteria.value.split("\n").filter((line) => line.trim()),
    weights: Object.fromEntries(weightFields.map(([name, field]) => [name, numberIn(field)])),
    bidders: Object.fromEntries(seats.map((seat) => [JSON.parse(seat.dataset.bidder), seat.value])),
    use_llm: Boolean(fields.model?.value),
    model: fields.model?.value || null,
  };
}

// Showing the market

// The address names the task to show. Open bids and the keyboard's place outlast a change to the same task.
async function load() {
  const query = new URLSearchParams(location.search);
  query.set("seen", result.firstElementChild.dataset.version);
  const html = await fetch(`result?${query}`).then((reply) => (reply.ok ? reply.text() : null)).catch(() => null);
  offline.hidden = html !== null;
  if (!html) return;
  const folds = () => [...result.querySelectorAll("details")];
  const shown = result.firstElementChild.dataset.shown, opened = folds().map((fold) => fold.open), focused = document.activeElement.id;
  sizes.disconnect();
  result.innerHTML = html;
  watchCharts(result);
  if (result.firstElementChild.dataset.shown !== shown) return;
  folds().forEach((fold, at) => (fold.open = opened[at]));
  document.getElementById(focused)?.focus({ preventScroll: true });
}

let loading = Promise.resolve();
const refresh = () => (loading = loading.then(load, load));

function goTo(address) {
  if (new URL(address, location).href !== location.href) history.pushState(null, "", address);
}

function focusOnTask() {
  const heading = document.getElementById("shown");
  heading?.focus({ preventScroll: true });
  heading?.scrollIntoView();
}

// Faults

function blame(field, words) {
  const place = field.closest(".field"), fault = Object.assign(document.createElement("p"), { className: "fault", role: "alert" });
  fault.textContent = words.replace(/^./, (first) => first.toUpperCase()).replace(/[^.?]$/, "$&.");
  if ([...place.querySelectorAll(".fault")].some((said) => said.textContent === fault.textContent)) return;
  fault.id = `fault-${document.querySelectorAll(".fault").length}`;
  place.append(fault);
  field.setAttribute("aria-describedby", fault.id);
  if (field.name) field.setAttribute("aria-invalid", "true");
}

// A malformed value gets its field's own rule. For any other fault the server knows more, so its words are used.
function complain(detail) {
  if (!Array.isArray(detail)) return blame(submit, detail);
  for (const { loc, msg, type } of detail) {
    const field = fields[loc.slice(1).join(".")] ?? fields[loc[1]] ?? (loc[1] === "weights" ? fields["weights.price"] : submit);
    blame(field, (type !== "value_error" && field.dataset.rule) || msg);
  }
  form.querySelector("[aria-invalid]")?.focus();
}

// Sending

let sending = false;

// Returns the server's `detail` if it refuses. Either way the market is shown as it then is.
async function send(button, path, body) {
  document.querySelectorAll(".fault").forEach((fault) => fault.remove());
  for (const field of fields) ["aria-invalid", "aria-describedby"].forEach((name) => field.removeAttribute(name));
  [sending, button.ariaBusy] = [true, "true"];
  const detail = await fetch(path, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) })
    .then(async (reply) => (reply.ok ? null : (await reply.json()).detail))
    .catch(() => NO_ANSWER);
  await refresh();
  [sending, button.ariaBusy] = [false, null];
  return detail;
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (sending) return;
  goTo(".");
  const detail = await send(submit, "run-ui?wait=false", posting());
  if (detail) return complain(detail);
  fields.new_market.checked = false;
  focusOnTask();
});

async function rate(button) {
  const detail = await send(button, "rate", { task_id: button.parentNode.dataset.task, accepted: button.id === "accept" });
  if (!detail) return;
  const place = result.querySelector(".rating") ?? submit;
  blame(place, Array.isArray(detail) ? "Nothing was rated: the market had moved on from the task that you were shown." : detail);
  place.scrollIntoView({ block: "nearest" });
}

result.addEventListener("click", async (event) => {
  const link = event.target.closest("[data-view]");
  if (event.target.matches(".rating button") && !sending) return rate(event.target);
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  goTo(link.href);
  await refresh();
  focusOnTask();
});

fields.scorer.addEventListener("change", ({ target }) => {
  const weights = JSON.parse(target.dataset.weights)[target.value];
  for (const [name, field] of weightFields) [field.value, field.disabled] = [weights[name] ?? "", !(name in weights)];
});

const showRouting = () => (fields.routing.disabled = Boolean(fields.direct_to.value));
fields.direct_to.addEventListener("change", showRouting);
showRouting();

addEventListener("popstate", refresh);
(async () => {
  for (;;) {
    await new Promise((later) => setTimeout(later, 1000));
    if (!document.hidden) await refresh();
  }
})();
