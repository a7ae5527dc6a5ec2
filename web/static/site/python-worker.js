// Runs Kunugi's Python in Pyodide. `web/site/engine.py` answers the requests, and asks the page for what needs a browser.

import createPyodideModule from "../../runtimes/pyodide.asm.js";
import { loadPyodide } from "../../runtimes/pyodide.js";
import { free } from "../common/buffers.js";
import { serve } from "./channel.js";
import { lanczos } from "./lanczos.js";
import { filesIn, unpacked } from "./packs.js";
import { site } from "./site.js";
import { gamesFolder } from "./storage.js";

const GAMES = "/games";
const LIBRARIES = "/libraries.zip"; // it stays compressed, and Python unpacks what it imports
const EMPTY_ZIP = new Uint8Array([0x50, 0x4b, 5, 6, ...Array(18).fill(0)]); // the standard library comes with the others

const page = serve({ start, request, glance });
let engine;

async function startPython(packs) {
  // Pyodide fetches its two files itself. It gets them from here, and so can ask no server for anything.
  self.fetch = async () => new Response(EMPTY_ZIP);
  // It would also wait for ever when it cannot be compiled, or has no memory.
  const failed = new Promise((_, reject) => (WebAssembly.instantiateStreaming = async (_, imports) => {
    const binary = await unpacked(packs.python);
    return WebAssembly.instantiate(binary, imports).catch(reject).finally(() => free(binary));
  }));
  const pyodide = await Promise.race([failed, loadPyodide({
    createPyodideModule, indexURL: "./", lockFileContents: site.lock,
    env: { PYTHONPATH: `${LIBRARIES}:/${site.packages}`, PYTHONOPTIMIZE: "2" },
    async fsInit(FS) {
      FS.writeFile(LIBRARIES, await unpacked(packs.libraries), { canOwn: true });
      for (const [path, content] of filesIn(await unpacked(packs.kunugi))) {
        FS.mkdirTree(path.slice(0, path.lastIndexOf("/")));
        FS.writeFile(path, content, { canOwn: true });
      }
    },
  })]);
  self.fetch = () => Promise.reject(new TypeError("Kunugi's Python has no network."));
  return pyodide;
}

async function start(packs) {
  const pyodide = await startPython(packs);
  const withPlainArguments = (act) => (...args) => {
    const copies = args.map((arg) => arg?.toJs?.() ?? arg);
    const result = act(...copies);
    free(copies);
    return result;
  };
  const browser = { ...gamesFolder(pyodide.FS, GAMES), free, page: withPlainArguments(page), lanczos: withPlainArguments(lanczos) };
  // Looking for garbage among modules is a good part of the time that they take to import.
  const gc = pyodide.pyimport("gc");
  gc.disable();
  pyodide.pyimport("kunugi.web.site.extensions").install(LIBRARIES);
  engine = pyodide.pyimport("kunugi.web.site.engine").Engine(browser, GAMES);
  gc.freeze();
  gc.enable();
}

async function plain(answer) {
  const proxy = await answer;
  try {
    return proxy.toJs({ dict_converter: Object.fromEntries });
  } finally {
    proxy.destroy();
  }
}

function request(method, address, body) {
  return plain(engine.request(method, address, body));
}

function glance(...args) {
  return plain(engine.glance(...args));
}
