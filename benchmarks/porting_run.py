"""Running a course file in R, and its port in Python, each in a scratch copy of its project.

This runs other people's code. The scan and the proxy here prevent accidents, and are no sandbox.
"""

import hashlib
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from tidyimb.port.r.documents import Chunk, parse_chunk, read_document
from tidyimb.port.r.tree import Node

HERE = Path(__file__).parent
UNSAFE = re.compile(
    r"^[^#\n]*?\b(system2?|shell|pipe|unlink|file\.remove|file_delete|dir_delete|install_\w+|pkg_install|socketConnection)\(",
    re.MULTILINE,
)
CODE = (".r", ".rmd", ".qmd")
# The port's cells, in the shell that a notebook uses, up to the first error that the notebook does not expect.
RUN_CELLS = """
import json, sys
from IPython.core.interactiveshell import InteractiveShell
shell = InteractiveShell.instance(colors="nocolor", xmode="Plain")
for code, may_fail in json.load(open(sys.argv[1])):
    result = shell.run_cell(code)
    error = result.error_before_exec or result.error_in_exec
    if error and (not may_fail or isinstance(error, NotImplementedError)):
        sys.exit(f"Error: {type(error).__name__}: {error}")
"""


@dataclass
class Run:
    output: str
    error: str  # empty if it reached the end
    is_too_slow: bool


def chunks_of(path: Path, text: str) -> list[Chunk]:
    parts = [Chunk(text, 1)] if path.suffix.lower() == ".r" else read_document(text).parts
    return [part for part in parts if isinstance(part, Chunk) and part.is_run]


def statements_of(chunk: Chunk) -> tuple[Node, ...]:
    return program.statements if (program := parse_chunk(chunk)) else ()


def with_markers(path: Path, text: str) -> str:
    """The file with a seed, and a print of its line before each statement. No line moves."""
    lines, seed = text.split("\n"), "set.seed(1); "
    for chunk in chunks_of(path, text):
        starts = {}
        for node in statements_of(chunk):
            if not chunk.code[chunk.code.rfind("\n", 0, node.span.start) + 1 : node.span.start].strip():
                starts[node.span.line] = chunk.code[node.span.start :].partition("\n")[0]
        for line, code in starts.items():
            if line <= len(lines) and lines[line - 1].endswith(code):  # not so if the code is another chunk's
                lines[line - 1] = f'{lines[line - 1].removesuffix(code)}{seed}print("@@ {line}"); {code}'
                seed = ""
    return "\n".join(lines)


def as_r_script(path: Path, text: str) -> str:
    """The code that knitr would run."""
    lines = []
    for chunk in chunks_of(path, text):
        if isinstance(file := chunk.options.get("file"), str):
            lines.append(f"source({json.dumps(file)})")
        if isinstance(child := chunk.options.get("child"), str):
            lines.append(f"source(knitr::purl({json.dumps(child)}, tempfile(), quiet = TRUE))")
        for node in statements_of(chunk):
            code = chunk.code[node.span.start : node.span.end]
            lines.append(f"try({{{code}}})" if chunk.survives_errors else code)
    return "\n".join(lines)


def unsafe_call(path: Path, text: str, project: Path) -> str:
    """A call that could change the machine, in this file or in one that it names."""
    others = [each for each in project.rglob("*") if each.suffix.lower() in CODE and each != path]
    texts = [text]
    for seen in texts:
        named = [each for each in others if each.name in seen]
        others = [each for each in others if each not in named]
        texts += [each.read_text(errors="replace") for each in named]
    return found[1] if (found := UNSAFE.search("\n".join(texts))) else ""


def working_folder(path: Path, text: str, project: Path) -> Path:
    """A document runs in its own folder. A script runs in the one from which it finds most of its files."""
    if path.suffix.lower() != ".r":
        return path.parent
    names = re.findall(r"""["']([\w ./-]{1,200}\.\w+)["']""", text)
    folders = [each for each in path.parents if each.is_relative_to(project)]
    return max(folders, key=lambda folder: sum((folder / name).is_file() for name in names))


class _Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *args: object) -> None:
        pass


@contextmanager
def serving(folder: Path) -> Iterator[str]:
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Quiet, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@dataclass
class Runner:
    rscript: str
    cache: Path
    server: str
    seconds: int

    def with_local_urls(self, text: str) -> str:
        return re.sub(r"""(?<=["'])https?://""", f"{self.server}/", text)

    def in_r(self, script: str, project: Path, folder: Path, name: str) -> Run:
        """A run that ends or fails is kept. One that was too slow is tried again under a higher limit."""
        driver = HERE / "porting_run.R"
        key = hashlib.sha256((name + script + driver.read_text()).encode()).hexdigest()[:20]
        if (saved := self.cache / f"{key}.json").exists():
            record = json.loads(saved.read_text())
            if record.pop("seconds") >= self.seconds or not record["is_too_slow"]:
                return Run(**record)
        run = self._run(
            [self.rscript, "--vanilla", str(driver)], self.with_local_urls(script), project, folder
        )
        saved.write_text(json.dumps(asdict(run) | {"seconds": self.seconds}))
        return run

    def in_python(self, cells: list[tuple[str, bool]], project: Path, folder: Path) -> Run:
        return self._run([sys.executable, "-c", RUN_CELLS], json.dumps(cells), project, folder)

    def _run(self, command: list[str], program: str, project: Path, folder: Path) -> Run:
        with tempfile.TemporaryDirectory() as name:
            scratch = Path(name)
            skipped = shutil.ignore_patterns(".git", "renv", "_site", "_freeze", "*_cache")
            copy = shutil.copytree(project, scratch / "project", ignore=skipped)
            (scratch / "program").write_text(program)
            # Any other address goes to the local server, which has nothing for it.
            proxies = {f"{scheme}_proxy": self.server for scheme in ("http", "https", "ftp")}
            kept = {
                key: os.environ[key] for key in os.environ if key.endswith(("PATH", "_THREADS", "_CACHE_DIR"))
            }
            fixed = {"HOME": name, "no_proxy": "127.0.0.1,localhost", "LANG": "C.UTF-8", "MPLBACKEND": "agg"}
            with (scratch / "out").open("w") as out, (scratch / "err").open("w") as err:
                process = subprocess.Popen(
                    ["prlimit", f"--cpu={self.seconds}", *command, str(scratch / "program")],
                    cwd=copy / folder.relative_to(project),
                    env=kept | proxies | fixed | {"MPLCONFIGDIR": str(self.cache / "matplotlib")},
                    stdin=subprocess.DEVNULL,
                    stdout=out,
                    stderr=err,
                    start_new_session=True,
                )
                try:
                    with suppress(subprocess.TimeoutExpired):
                        process.wait(20 * self.seconds)  # for a run that waits, and so uses no CPU
                finally:
                    with suppress(ProcessLookupError):
                        os.killpg(process.pid, signal.SIGKILL)
            status = process.wait()
            output, errors = ((scratch / each).read_text(errors="replace") for each in ("out", "err"))
        last = re.split(r"^(?=Error\b)", errors, flags=re.MULTILINE)[-1]
        error = " ".join(last.split())[:300] or f"status {status}"
        return Run(output, error * bool(status), status in (-signal.SIGKILL, -signal.SIGXCPU))
