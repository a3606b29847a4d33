// Keeps the controls, the address and the results in step. The server computes and draws everything.

const WAITING_AFTER_MS = 300; // quicker answers come without a flicker
const RETRY_AFTER_MS = 1000;
const GIVE_UP_AFTER_MS = 60_000; // on a request that a dead network neither answers nor refuses

const WAITING = "Waiting for the server to fit these settings…";
const UNREACHABLE = "The server cannot be reached, so the results are out of date. Trying again…";
const FAILED = "The server could not draw these settings. Try others.";

const form = document.querySelector("form");
const sliders = form.querySelectorAll("[type=range]");
const results = document.querySelector("#results");
const status = document.querySelector("#status span");

const currentQuery = () => `?${new URLSearchParams(new FormData(form))}`;

// The results

let isFetching = false;

/** Fetches until the results match the controls. One request at a time keeps a drag from flooding the server. */
async function updateResults() {
  if (isFetching) return;
  isFetching = true;
  results.setAttribute("aria-busy", "true");
  let query, answer;
  while (query !== currentQuery() || !answer) {
    query = currentQuery();
    answer = await fetchResults(query);
    if (!answer) {
      markStale(UNREACHABLE);
      await new Promise((resolve) => setTimeout(resolve, RETRY_AFTER_MS));
    } else if (answer.html) {
      results.innerHTML = answer.html;
    }
  }
  markStale(answer.html ? "" : FAILED);
  results.setAttribute("aria-busy", "false");
  isFetching = false;
}

/** Gives null if the server was not reached, and no `html` if it failed. */
async function fetchResults(query) {
  const timer = setTimeout(() => status.textContent === UNREACHABLE || markStale(WAITING), WAITING_AFTER_MS);
  try {
    const response = await fetch(`results${query}`, { signal: AbortSignal.timeout(GIVE_UP_AFTER_MS) });
    // With 400, the body says which value is wrong. Statuses above 500 come from a proxy that has lost the server.
    if (response.ok || response.status === 400) return { html: await response.text() };
    return response.status > 500 ? null : {};
  } catch {
    return null;
  } finally {
    clearTimeout(timer);
  }
}

/** Greys the results and says why. An empty reason marks them as current. */
function markStale(reason) {
  if (status.textContent !== reason) status.textContent = reason; // a screen reader announces every write
  results.classList.toggle("stale", reason !== "");
}

// The controls

function showSettings() {
  for (const slider of sliders) {
    const text = slider.valueAsNumber.toLocaleString("en") + slider.dataset.unit;
    document.getElementById(`${slider.id}-shown`).textContent = text;
    slider.setAttribute("aria-valuetext", text);
  }
  updateResults();
}

form.addEventListener("input", showSettings);
form.addEventListener("submit", (event) => event.preventDefault());

// A slider jumps to a finger as it lands. If the touch then becomes a scroll or a zoom, the slider goes back.
for (const slider of sliders) {
  let valueBeforeTouch;
  slider.addEventListener("pointerdown", () => (valueBeforeTouch = slider.value));
  slider.addEventListener("pointercancel", () => {
    slider.value = valueBeforeTouch;
    showSettings();
  });
}

document.querySelector("#new-sample").addEventListener("click", () => {
  const seed = form.elements.seed;
  seed.value = seed.validity.valid ? (seed.valueAsNumber % seed.max) + 1 : seed.min;
  showSettings();
  saveInAddress();
});

// The address

let isKeyHeld = false;

/** Adds one step for Back to undo. A whole drag is one step, and so is holding an arrow key. */
function saveInAddress() {
  if (isKeyHeld || !form.checkValidity() || currentQuery() === location.search) return;
  history.pushState(null, "", currentQuery());
  document.querySelector("#link-problems")?.remove();
}

form.addEventListener("change", saveInAddress);
form.addEventListener("keydown", (event) => (isKeyHeld = event.target.matches("input")));
for (const type of ["keyup", "focusout"]) {
  form.addEventListener(type, () => {
    isKeyHeld = false;
    saveInAddress();
  });
}

window.addEventListener("popstate", () => {
  const query = new URLSearchParams(location.search);
  for (const control of form.querySelectorAll("[name]")) control.value = query.get(control.name);
  showSettings();
});

// The Copy buttons

results.addEventListener("click", ({ target }) => {
  if (!target.matches(".copy")) return;
  getSelection().selectAllChildren(target.parentElement.querySelector("pre"));
  // navigator.clipboard exists only on HTTPS and localhost, and a class reaches the app over plain HTTP.
  const isCopied = document.execCommand("copy");
  if (isCopied) getSelection().removeAllRanges();
  target.textContent = isCopied ? "Copied" : "Press Ctrl-C";
  setTimeout(() => (target.textContent = "Copy"), 3000);
});

// The server has set the controls from the link. The address now gets all of them, as checked.
history.replaceState(null, "", currentQuery());
showSettings();
