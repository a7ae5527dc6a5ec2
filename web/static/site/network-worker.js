// Runs the detector's network in ONNX Runtime, on the processor.

import * as ort from "../../runtimes/ort.wasm.min.js";
import { oneAtATime } from "../common/api.js";
import { free } from "../common/buffers.js";
import { serve } from "./channel.js";
import { unpacked } from "./packs.js";

const MOST_THREADS = 4; // a phone's other cores are slow, and the rest would wait for them
// Shared memory is reserved whole, and the runtime asks for 4 GB, which iOS 16 and 17 refuse. It gets the first of
// these that the browser grants. Even the last is enough for the shipped model.
const MOST_MEGABYTES = [512, 256];
const PAGES_A_MEGABYTE = 16;

WebAssembly.Memory = new Proxy(WebAssembly.Memory, {
  construct(Memory, [limits]) {
    for (const megabytes of MOST_MEGABYTES) {
      try {
        return new Memory({ ...limits, maximum: Math.min(limits.maximum, megabytes * PAGES_A_MEGABYTE) });
      } catch (error) {
        if (megabytes === MOST_MEGABYTES.at(-1)) throw error;
      }
    }
  },
});

const inTurn = oneAtATime();
let session;

async function start(packs) {
  const [wasmBinary, model] = [await unpacked(packs.detector), await unpacked(packs.model)];
  ort.env.logLevel = "error";
  Object.assign(ort.env.wasm, {
    wasmBinary,
    wasmPaths: { mjs: new URL("../../runtimes/ort-wasm-simd-threaded.js", import.meta.url).href },
    numThreads: self.crossOriginIsolated ? Math.min(MOST_THREADS, navigator.hardwareConcurrency) : 1,
  });
  session = await ort.InferenceSession.create(model, { executionProviders: ["wasm"], logSeverityLevel: 3 });
  free([wasmBinary, model]);
}

/** `planes` are a picture's red, green and blue bytes. */
const forward = (planes, [height, width]) => inTurn(async () => {
  const shares = new Float32Array(planes);
  for (let at = 0; at < shares.length; at++) shares[at] *= Math.fround(1 / 255);
  const { data, dims } = (await session.run({ images: new ort.Tensor("float32", shares, [1, 3, height, width]) }))[session.outputNames[0]];
  free(shares);
  if (!data.every(Number.isFinite)) throw new Error("The network gave no numbers.");
  return { data, channels: dims[1] };
});

serve({ start, forward });
