"use strict";

// Everything from a user goes in as a text node, never as markup.
const byId = (id) => document.getElementById(id);

function element(tag, ...children) {
  const node = document.createElement(tag);
  node.append(...children);
  return node;
}

const percent = (share) => `${(100 * share).toFixed(1)}%`;

function box(className, style, ...children) {
  const node = Object.assign(element("div", ...children), { className });
  Object.assign(node.style, style);
  return node;
}

// The neutral label has no threshold.
function scoreRow(label, score, threshold, isGiven) {
  const track = box("track", {}, box("bar", { width: percent(score) }));
  let figures = percent(score);
  if (threshold !== undefined) {
    track.append(box("tick", { left: percent(threshold) }));
    figures += `, threshold ${percent(threshold)}`;
  }
  const row = element("li", element("p", element("span", label), element("span", figures)), track);
  row.classList.toggle("given", isGiven && threshold !== undefined);
  return row;
}

function withMarks(text, words) {
  // The offsets count code points, where a JavaScript string counts an emoji twice.
  const characters = Array.from(text);
  const parts = [];
  let position = 0;
  for (const { word, start, end } of words) {
    parts.push(characters.slice(position, start).join(""), element("mark", word));
    position = end;
  }
  return [...parts, characters.slice(position).join("")];
}

function show(text, { label, labels, scores, thresholds, explanation, model, digest }) {
  byId("label").textContent = label === null ? "No label reaches its threshold" : `Label: ${label}`;
  const bars = new Map(Object.entries(thresholds));
  const rows = Object.entries(scores).map(([name, score]) =>
    scoreRow(name, score, bars.get(name), labels.includes(name)),
  );
  byId("scores").replaceChildren(...rows);
  byId("model").textContent = `Model ${model}, digest ${digest}`;
  byId("legend").textContent = explanation.length
    ? "Deleting a marked word lowers that label's score the most."
    : label === null
      ? ""
      : "No single word drove this score.";
  byId("marked").replaceChildren(...withMarks(text, explanation));
  byId("result").hidden = false;
}

async function explain(text) {
  const headers = { "Content-Type": "application/json" };
  if (byId("token").value) headers.Authorization = `Bearer ${byId("token").value}`;
  const body = JSON.stringify({ inputs: text });
  const response = await fetch("explain", { method: "POST", headers, body });
  if (response.status === 401) byId("token-field").hidden = false;
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

byId("form").addEventListener("submit", async (event) => {
  event.preventDefault();
  const text = byId("comment").value;
  byId("result").hidden = true;
  byId("error").textContent = "";
  Object.assign(byId("submit"), { disabled: true, textContent: "Scoring…" });
  try {
    show(text, await explain(text));
  } catch (error) {
    byId("error").textContent = error.message;
  } finally {
    Object.assign(byId("submit"), { disabled: false, textContent: "Score" });
  }
});
