// The normaliser of a tokenizer.json, which holds the text rules. No rule is written here.
// The JavaScript tokenizer can neither compile Oniguruma's patterns nor read a character map.

const [encoder, decoder] = [new TextEncoder(), new TextDecoder("utf-8", { ignoreBOM: true })];
const graphemes = new Intl.Segmenter();
// The tokenizers library looks a longer grapheme up character by character.
const LONGEST_GRAPHEME_BYTES = 5;

function replacer(oniguruma, { pattern, content }) {
  if (pattern.Regex === undefined) return (text) => text.split(pattern.String).join(content);
  const scanner = new oniguruma.OnigScanner([pattern.Regex]);
  return (text) => {
    const subject = new oniguruma.OnigString(text);
    let [result, copied, from, lastEnd] = ["", 0, 0, -1];
    while (text && from <= text.length) {
      const match = scanner.findNextMatchSync(subject, from)?.captureIndices[0];
      if (!match) break;
      if (match.start === match.end && match.end === lastEnd) {
        from += text.codePointAt(from) > 0xffff ? 2 : 1;
        continue;
      }
      result += text.slice(copied, match.start) + content;
      copied = from = lastEnd = match.end;
    }
    subject.dispose();
    return result + text.slice(copied);
  };
}

// SentencePiece's table: a double-array trie over UTF-8, followed by the replacements.
function mapper({ precompiled_charsmap }) {
  const bytes = Uint8Array.from(atob(precompiled_charsmap), (sign) => sign.charCodeAt(0));
  const trieBytes = new DataView(bytes.buffer).getUint32(0, true);
  const units = new Uint32Array(bytes.buffer, 4, trieBytes / 4);
  const strings = bytes.subarray(4 + trieBytes);
  const offset = (unit) => (unit >>> 10) << ((unit & 512) >>> 6);

  function lookUp(key) {
    let node = offset(units[0]);
    for (const byte of key) {
      const unit = units[(node ^= byte)];
      if (byte === 0 || (unit & 0x800000ff) !== byte) return null;
      node ^= offset(unit);
      if (unit & 256) {
        const start = units[node] & 0x7fffffff;
        return decoder.decode(strings.subarray(start, strings.indexOf(0, start)));
      }
    }
    return null;
  }

  function mapped({ segment }) {
    const key = encoder.encode(segment);
    const whole = key.length <= LONGEST_GRAPHEME_BYTES ? lookUp(key) : null;
    return whole ?? Array.from(segment, (sign) => lookUp(encoder.encode(sign)) ?? sign).join("");
  }
  return (text) => Array.from(graphemes.segment(text), mapped).join("");
}

// A function from a text to its normal form. `libraryStep` makes any other kind of step.
export function normaliser(description, oniguruma, libraryStep) {
  if (description === null) return (text) => text;
  if (description.type === "Replace") return replacer(oniguruma, description);
  if (description.type === "Precompiled") return mapper(description);
  if (/^NFK?[CD]$/.test(description.type)) return (text) => text.normalize(description.type);
  if (description.type !== "Sequence") return libraryStep(description);
  const steps = description.normalizers.map((step) => normaliser(step, oniguruma, libraryStep));
  return (text) => steps.reduce((soFar, step) => step(soFar), text);
}
