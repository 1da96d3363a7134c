// Showing a verdict. Everything from a user goes in as a text node, never as markup.

export const MAX_CHARACTERS = 100000;
export const byId = (id) => document.getElementById(id);

export function element(tag, ...children) {
  const node = document.createElement(tag);
  node.append(...children);
  return node;
}

// Why a comment cannot be scored, in words for its author, or null if it can.
export function objection(text) {
  if (!text.trim()) return "Write a comment first.";
  const length = Array.from(text).length;
  if (length <= MAX_CHARACTERS) return null;
  const [has, most] = [length, MAX_CHARACTERS].map((count) => count.toLocaleString("en"));
  return `This comment is too long: it has ${has} characters, and the limit is ${most}.`;
}

const percent = (share) => `${(100 * share).toFixed(1)}%`;

function box(className, style, ...children) {
  const node = Object.assign(element("div", ...children), { className });
  Object.assign(node.style, style);
  return node;
}

// The neutral label has no threshold.
function scoreRow(label, score, threshold, holds, counts) {
  const track = box("track", {}, box("bar", { width: percent(score) }));
  let figures = percent(score);
  if (threshold !== undefined && counts) {
    track.append(box("tick", { left: percent(threshold) }));
    figures += `, threshold ${percent(threshold)}`;
  } else if (threshold !== undefined) {
    figures += ", does not count";
  }
  const row = element("li", element("p", element("span", label), element("span", figures)), track);
  row.classList.toggle("given", holds);
  row.classList.toggle("uncounted", threshold !== undefined && !counts);
  return row;
}

// `scores` and `thresholds` are maps by label. `counted` are the labels that can hold a comment.
export function showVerdict(heldFor, scores, thresholds, counted) {
  byId("label").textContent = heldFor.length
    ? `It would be held, for ${heldFor.join(", ")}`
    : "It would not be held";
  const rows = Array.from(scores, ([label, score]) =>
    scoreRow(label, score, thresholds.get(label), heldFor.includes(label), counted.includes(label)),
  );
  byId("scores").replaceChildren(...rows);
  byId("result").hidden = false;
}

let pending = new AbortController();

// A verdict, shown or still on its way, is of the comment as it was.
function forget() {
  pending.abort();
  byId("result").hidden = true;
  byId("error").textContent = "";
  byId("submit").textContent = "Score";
}

byId("comment").addEventListener("input", forget);

// The controller of the next verdict, which an edit or a later request aborts.
export function newRequest() {
  forget();
  return (pending = new AbortController());
}
