// Loading the export that lies beside the page, and scoring a text with it.

import { verdict, windows } from "./scores.js";
import { normaliser } from "./text_rules.js";

const MAX_TOKENS = 30000;
const parsed = (bytes) => JSON.parse(new TextDecoder().decode(bytes));
const asScript = (bytes) => URL.createObjectURL(new Blob([bytes], { type: "text/javascript" }));

// The browser refuses a file that differs from its `integrity`.
async function download({ address, integrity, bytes }, onBytes) {
  const response = await fetch(address, { integrity, referrerPolicy: "no-referrer" });
  if (!response.ok) throw new Error(`${address} answered ${response.status}`);
  const content = new Uint8Array(bytes);
  const reader = response.body.getReader();
  let filled = 0;
  for (let part = await reader.read(); !part.done; part = await reader.read()) {
    content.set(part.value, filled);
    filled += part.value.length;
    onBytes(part.value.length);
  }
  if (filled !== bytes) throw new Error(`${address} was cut short`);
  return content;
}

async function loadTokenizer(files) {
  const library = await import(asScript(files.tokenizers));
  // This script is no module, and leaves its functions on the global object.
  await import(asScript(new Blob(["const exports = {}, module = {};", files.oniguruma, ";globalThis.oniguruma = module.exports;"])));
  await globalThis.oniguruma.loadWASM(files.onigurumaWasm);
  const description = parsed(files["tokenizer.json"]);
  const withSteps = (normalizer, model) => new library.Tokenizer({ ...description, normalizer, model }, {});
  const libraryStep = (step) => withSteps(step, { type: "WordPiece", vocab: {} }).normalizer;
  const tokenizer = withSteps(null, description.model);
  tokenizer.normalizer = normaliser(description.normalizer, globalThis.oniguruma, libraryStep);
  return tokenizer;
}

// `onProgress` is told the bytes that have come, and how many there are in all.
export async function loadModel(onProgress) {
  const plan = await (await fetch("page.json", { cache: "no-cache" })).json();
  const total = Object.values(plan.files).reduce((bytes, file) => bytes + file.bytes, 0);
  let done = 0;
  const fetching = Object.entries(plan.files).map(async ([name, file]) => [
    name,
    await download(file, (bytes) => onProgress((done += bytes), total)),
  ]);
  const files = Object.fromEntries(await Promise.all(fetching));
  const [config, tokenizer] = [parsed(files["config.json"]), await loadTokenizer(files)];
  const runtime = await import(asScript(files.runtime));
  Object.assign(runtime.env.wasm, { wasmBinary: files.runtimeWasm, numThreads: 1 });
  const session = await runtime.InferenceSession.create(files["model.onnx"], {
    externalData: [{ path: "model.onnx_data", data: files["model.onnx_data"] }],
  });

  async function logits(ids) {
    const tensor = (values) => new runtime.Tensor("int64", BigInt64Array.from(values, BigInt), [1, ids.length]);
    const inputs = { input_ids: tensor(ids), attention_mask: tensor(ids.map(() => 1)) };
    return Array.from((await session.run(inputs)).logits.data);
  }

  return async function score(text, signal) {
    const { ids } = tokenizer.encode(text);
    if (ids.length > MAX_TOKENS) throw new Error("This comment has too many words and signs.");
    const pieces = ids.map((id) => tokenizer.id_to_token(id));
    const [cut, byWindow] = [windows(ids, pieces, plan.window_length, config), []];
    for (const window of cut) {
      // Between the windows of a long text, the page answers its visitor.
      if (byWindow.length) await new Promise((resume) => setTimeout(resume));
      signal?.throwIfAborted();
      byWindow.push(await logits(window));
    }
    return { windows: cut, ...verdict(byWindow, config) };
  };
}
