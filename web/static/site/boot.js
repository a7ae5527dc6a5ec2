// Starts the site, or says why this browser cannot. Old browsers must be able to parse it, hence the old syntax.

(function () {
  // The smallest module with a vector instruction, which the detector needs.
  var SIMD = [0, 97, 115, 109, 1, 0, 0, 0, 1, 5, 1, 96, 0, 1, 123, 3, 2, 1, 0, 10, 10, 1, 8, 0, 65, 0, 253, 15, 253, 98, 11];
  var NEEDED = ["WebAssembly", "Worker", "DecompressionStream", "createImageBitmap", "indexedDB", "HTMLDialogElement"];

  function refuse(message) {
    var note = document.createElement("p");
    note.className = "advice error";
    note.setAttribute("role", "alert");
    note.textContent = message;
    document.getElementById("app").appendChild(note);
  }

  var isOld = NEEDED.some(function (name) { return !window[name]; }) || !WebAssembly.validate(new Uint8Array(SIMD));
  if (isOld) {
    refuse("This browser is too old for Kunugi, or has WebAssembly turned off. Update it, or open this address in another browser.");
  } else if (location.protocol === "file:") {
    refuse("Kunugi cannot run from a file. Put this folder on a web server, or run “python -m http.server” in it.");
  } else {
    var script = document.createElement("script");
    script.type = "module";
    script.src = "static/site/main.js";
    script.onerror = function () { refuse("The download broke off. Check the connection, and reload this page."); };
    document.head.appendChild(script);
  }
})();
