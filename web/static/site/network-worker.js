// Runs the detector's network in ONNX Runtime: on the GPU if there is a real one, else on the processor.

import { oneAtATime } from "../common/api.js";
import { serve } from "./channel.js";
import { unpacked } from "./packs.js";

const MOST_THREADS = 4; // a phone's other cores are slow, and the rest would wait for them
const BUILDS = {
  cpu: { library: "ort.wasm.min.js", loader: "ort-wasm-simd-threaded.js", provider: "wasm" },
  gpu: { library: "ort.webgpu.min.js", loader: "ort-wasm-simd-threaded.asyncify.js", provider: "webgpu" },
};

const runtime = (name) => new URL(`../../runtimes/${name}`, import.meta.url).href;
const inTurn = oneAtATime();
let ort, session;

async function start(packs, tryGpu) {
  const adapter = tryGpu && (await navigator.gpu?.requestAdapter());
  const device = adapter && !adapter.info?.isFallbackAdapter ? "gpu" : "cpu";
  const { library, loader, provider } = BUILDS[device];
  ort = await import(runtime(library));
  ort.env.logLevel = "error";
  Object.assign(ort.env.wasm, {
    wasmPaths: { mjs: runtime(loader) },
    wasmBinary: await unpacked(packs[device]),
    numThreads: self.crossOriginIsolated ? Math.min(MOST_THREADS, navigator.hardwareConcurrency) : 1,
  });
  session = await ort.InferenceSession.create(new Uint8Array(await unpacked(packs.model)), { executionProviders: [provider], logSeverityLevel: 3 });
  ort.env.wasm.wasmBinary = undefined;
  console.info(`Kunugi's detector runs on the ${device}, with ${ort.env.wasm.numThreads} thread(s).`);
}

const forward = (pixels, shape) => inTurn(async () => {
  const { data, dims } = (await session.run({ images: new ort.Tensor("float32", pixels, shape) }))[session.outputNames[0]];
  if (!data.every(Number.isFinite)) throw new Error("The network gave no numbers.");
  return { data, channels: dims[1] };
});

serve({ start, forward });
