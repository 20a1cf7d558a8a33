// Runs compile.py in the browser's Python, on the folder of sources that runtime.py has made.
const { readFileSync, readdirSync, writeFileSync } = require("node:fs");
const { join } = require("node:path");
const { loadPyodide } = require("pyodide");

const [sources, script, output] = process.argv.slice(2);
loadPyodide().then((python) => {
  for (const name of readdirSync(sources)) {
    python.FS.mkdir(`/${name}`);
    python.FS.mount(python.FS.filesystems.NODEFS, { root: join(sources, name) }, `/${name}`);
  }
  try {
    python.runPython(readFileSync(script, "utf8"));
  } catch (error) {
    console.error(error.message);
    process.exit(1);
  }
  writeFileSync(output, python.FS.readFile("/tmp/bytecode.zip"));
});
