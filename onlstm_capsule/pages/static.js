// The page that scores comments on the visitor's own machine.

import { loadModel } from "./model.js";
import { byId, newRequest, objection, showVerdict } from "./verdict.js";

const megabytes = (bytes) => Math.round(bytes / 1e6);

let hasFailed = false;

function showProgress(done, total) {
  // The other downloads go on after one has failed.
  if (hasFailed) return;
  Object.assign(byId("progress"), { max: total, value: done });
  byId("status").textContent =
    done < total ? `Downloading the model: ${megabytes(done)} of ${megabytes(total)} MB` : "Starting the model…";
}

export const model = loadModel(showProgress);
model.then(
  () => (byId("loading").hidden = true),
  (error) => {
    hasFailed = true;
    byId("status").textContent = `The model could not be loaded. Reload the page to try again. (${error.message})`;
  },
);

byId("form").addEventListener("submit", async (event) => {
  event.preventDefault();
  const [{ signal }, text] = [newRequest(), byId("comment").value];
  try {
    if (objection(text)) throw new Error(objection(text));
    byId("submit").textContent = "Scoring…";
    const { heldFor, scores, thresholds } = await (await model)(text, signal);
    signal.throwIfAborted();
    showVerdict(heldFor, scores, thresholds, [...thresholds.keys()]);
    byId("label").focus();
  } catch (error) {
    if (signal.aborted) return;
    byId("error").textContent = error.message;
  }
  byId("submit").textContent = "Score";
});

for (const button of byId("examples").querySelectorAll("button")) {
  button.addEventListener("click", () => {
    byId("comment").value = button.textContent;
    byId("form").requestSubmit();
  });
}
