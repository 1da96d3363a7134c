// Windows and scores, as modeling_onlstm_capsule/scores.py has them. A test compares the two.

const [FEWEST_TOKENS, SLACK, SENTENCE_OVERLAP, DEFAULT_THRESHOLD] = [6, 1.5, 0.25, 0.5];
const pairs = (items) => items.slice(1).map((item, index) => [items[index], item]);

// Evenly spaced spans of `width` tokens, from `start` to `end`.
function evenSpans([start, end], width, overlap) {
  const lastStart = end - start - width;
  if (lastStart <= 0) return [[start, end]];
  const steps = Math.ceil(lastStart / Math.max(Math.trunc(width * (1 - overlap)), 1));
  return Array.from({ length: steps + 1 }, (_, step) => {
    const first = start + Math.floor((lastStart * step) / steps);
    return [first, first + width];
  });
}

function sentenceStarts(pieces, most) {
  if (pieces.length <= SLACK * most) return [];
  const starts = [];
  let isQuoted = false;
  pairs(pieces).forEach(([piece, following], index) => {
    isQuoted = piece.includes("«") || (isQuoted && !piece.includes("»"));
    if (/[.!?]$/.test(piece) && following.startsWith("▁") && !isQuoted) starts.push(index + 1);
  });
  const cuts = [1];
  for (const [start, end] of pairs([...starts, pieces.length - 1])) {
    if (end - cuts.at(-1) > most && start - cuts.at(-1) >= FEWEST_TOKENS) cuts.push(start);
  }
  return cuts.slice(1);
}

function overlappingSpans(pieces, [start, end], most) {
  if (end - start <= SLACK * most) return [[start, end]];
  const nextWord = (index, step) =>
    Array.from({ length: FEWEST_TOKENS }, (_, count) => index + count * step).find(
      (near) => near === start || near === end || pieces[near].startsWith("▁"),
    ) ?? index;
  const spans = evenSpans([start, end], most, SENTENCE_OVERLAP);
  return spans.map(([first, last]) => [nextWord(first, -1), nextWord(last, 1)]);
}

// The windows of a text's token ids, each with the first and the last token around it.
export function windows(ids, pieces, length, config) {
  const most = config.sentence_window;
  let spans = pairs([1, ...(most ? sentenceStarts(pieces, most) : []), ids.length - 1]);
  if (most && config.cut_long_sentences) {
    spans = spans.flatMap((span) => overlappingSpans(pieces, span, most));
  }
  return spans
    .flatMap((span) => evenSpans(span, length - 2, config.window_overlap ?? 0.5))
    .map(([start, end]) => [ids[0], ...ids.slice(start, end), ids.at(-1)]);
}

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

function softmax(logits) {
  const powers = logits.map((logit) => Math.exp(logit - Math.max(...logits)));
  return powers.map((power) => power / sum(powers));
}

// A text's scores, thresholds and the labels that hold it, from its windows' logits.
export function verdict(byWindow, config) {
  const labels = byWindow[0].map((_, index) => config.id2label[index]);
  const isMultiLabel = config.problem_type === "multi_label_classification" || labels.length === 1;
  const columns = labels.map((_, index) => byWindow.map((row) => row[index]));
  const neutral = config.neutral_label_id ?? 0;
  const calm = (row) => softmax(row)[neutral];
  const joined =
    config.window_rule === "mean"
      ? columns.map((column) => sum(column) / column.length)
      : isMultiLabel
        ? columns.map((column) => Math.max(...column))
        : byWindow.reduce((worst, row) => (calm(row) < calm(worst) ? row : worst));
  const logits = joined.map((logit) => logit / (config.calibration_temperature ?? 1));
  const values = isMultiLabel ? logits.map((logit) => 1 / (1 + Math.exp(-logit))) : softmax(logits);
  const scores = new Map(labels.map((label, index) => [label, values[index]]));
  const stored = new Map(Object.entries(config.label_thresholds ?? {}));
  const harmful = labels.filter((_, index) => isMultiLabel || index !== neutral);
  const thresholds = new Map(harmful.map((label) => [label, stored.get(label) ?? DEFAULT_THRESHOLD]));
  const ranked = harmful.toSorted((one, other) => scores.get(other) - scores.get(one));
  const reached = 1 - values[neutral] >= Math.max(...thresholds.values());
  const heldFor = isMultiLabel
    ? ranked.filter((label) => scores.get(label) >= thresholds.get(label))
    : ranked.slice(0, reached ? 1 : 0);
  return { scores, thresholds, heldFor };
}
