// Compiles packs to bytecode, which only Pyodide's own Python can do, and compresses them: node bytecode.mjs PYODIDE FOLDER

import { join } from "node:path";
import { pathToFileURL } from "node:url";

const [home, folder] = process.argv.slice(2);
const { loadPyodide } = await import(pathToFileURL(join(home, "pyodide.mjs")).href);
const pyodide = await loadPyodide();
pyodide.mountNodeFS("/job", folder);
pyodide.runPython(`
import marshal, pickle, warnings
from compression import zstd
from importlib.util import MAGIC_NUMBER
from pathlib import Path

warnings.simplefilter("ignore")
for job in Path("/job").iterdir():
    files = pickle.loads(job.read_bytes())
    # A lab shows the source of the listing.
    for name in [name for name in files if name.endswith(".py") and not name.startswith("mrf_lessons/")]:
        keeps_docstrings = name.startswith(("pyodide/", "_pyodide/"))
        code = compile(files.pop(name), name, "exec", optimize=0 if keeps_docstrings else 2)
        files[name + "c"] = MAGIC_NUMBER + b"\\1".ljust(12, b"\\0") + marshal.dumps(code)
    pack = pickle.dumps(files, 5)
    job.write_bytes(pack if job.suffix == ".zip" else zstd.compress(pack, 19))
`);
