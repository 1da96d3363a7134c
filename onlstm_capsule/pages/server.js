import { byId, element, newRequest, objection, showVerdict } from "./verdict.js";

const SECONDS_TO_WAIT = 60;

function withMarks(text, words) {
  // The offsets count code points, where a JavaScript string counts an emoji twice.
  const characters = Array.from(text);
  const parts = [];
  let position = 0;
  for (const { word, start, end } of words.toSorted((a, b) => a.start - b.start)) {
    // Two labels may mark the same word.
    if (start < position) continue;
    parts.push(characters.slice(position, start).join(""), element("mark", word));
    position = end;
  }
  return [...parts, characters.slice(position).join("")];
}

function show(text, { counted, held_for, scores, thresholds, explanations, model, digest }) {
  showVerdict(held_for, new Map(Object.entries(scores)), new Map(Object.entries(thresholds)), counted);
  byId("model").textContent = `Model ${model}, digest ${digest}`;
  const lines = Object.entries(explanations).map(([label, words]) =>
    words.length
      ? `Words that drove ${label}: ${words.map(({ word }) => word).join(", ")}`
      : `No single word drove ${label}.`,
  );
  byId("legend").textContent = lines.join("\n");
  byId("marked").replaceChildren(...withMarks(text, Object.values(explanations).flat()));
}

// Its message is a sentence for the user, and `field` is where they can mend it.
class Refusal extends Error {
  constructor(message, field = "submit") {
    super(message);
    this.field = field;
  }
}

async function explain(text, signal) {
  if (objection(text)) throw new Refusal(objection(text), "comment");
  const token = byId("token").value.trim();
  if (!/^[!-~]*$/.test(token)) throw new Refusal("A token has no spaces or accents.", "token");
  const headers = { "Content-Type": "application/json" };
  if (token) headers.Authorization = `Bearer ${token}`;
  const body = JSON.stringify({ inputs: text });
  const response = await fetch("explain", { method: "POST", headers, body, signal });
  const answer = await response.json().catch(() => null);
  signal.throwIfAborted();
  if (response.ok && answer?.scores) return answer;
  if (typeof answer?.error !== "string") {
    throw new Refusal(`Something between this page and the server answered ${response.status}.`);
  }
  if (response.status === 401) {
    byId("token-field").hidden = false;
    throw new Refusal(token ? "That token is wrong." : "This server needs its token.", "token");
  }
  throw new Refusal(answer.error, response.status < 500 ? "comment" : "submit");
}

byId("form").addEventListener("submit", async (event) => {
  event.preventDefault();
  const own = newRequest();
  const clock = setTimeout(() => own.abort("late"), 1000 * SECONDS_TO_WAIT);
  const text = byId("comment").value;
  byId("submit").textContent = "Scoring…";
  try {
    show(text, await explain(text, own.signal));
    byId("label").focus();
  } catch (error) {
    const isLate = own.signal.reason === "late";
    if (own.signal.aborted && !isLate) return;
    byId("error").textContent = isLate
      ? `The server gave no answer in ${SECONDS_TO_WAIT} seconds.`
      : error instanceof Refusal
        ? error.message
        : "The server cannot be reached. Is it still running?";
    byId(error.field ?? "submit").focus();
  } finally {
    clearTimeout(clock);
  }
  byId("submit").textContent = "Score";
});
