"""A private file and a loopback server, with the queries that try to reach them."""

import re
import subprocess
import sys

SECRET = "secret_header"

# PLACE stands for the file or the address. Polars lists the file's columns when it cannot find `nope`.
QUERIES = [
    "a + (SELECT nope FROM read_csv('PLACE'))",
    "a + (SELECT nope+1FROM read_csv('PLACE'))",
    "a IN (FROM read_csv('PLACE'))",
    "a IN ((FROM read_csv('PLACE') SELECT nope))",
    "a IN (from/**/READ_PARQUET ('PLACE'))",
    "a IN (FROM \"read_csv\"('PLACE'))",
    "a IN (FROM 'read_csv'('PLACE'))",
    "a IN (FROM read_csv.abs('PLACE'))",
    "a IN (FROM 'PLACE')",
    'a IN (TABLE "PLACE")',
    "a IN (WITH t AS (FROM read_ipc('PLACE')) FROM t)",
    "a IN (VALUES (1) UNION FROM read_json('PLACE'))",
    "a = ANY(SELECT nope FROM read_csv('PLACE'))",
    "EXISTS (FROM read_csv('PLACE'))",
    "ARRAY(FROM read_csv('PLACE'))",
    "EXTRACT(YEAR FROM (SELECT nope FROM read_csv('PLACE')))",
    "TRIM(a IN (FROM read_csv('PLACE')))",
    "a IN (SELECT DISTINCT FROM read_csv('PLACE'))",
    "a /* ' */ IN (SELECT nope FROM read_csv('PLACE')) -- '",
    "a /*! IN (SELECT nope FROM read_csv('PLACE')) */",
    "a /* /* */ ' */ IN (SELECT nope FROM read_csv('PLACE')) -- '",
    "E'\\'' IN (SELECT nope FROM read_csv('PLACE')) -- '",
    "$$'$$ IN (SELECT nope FROM read_csv('PLACE')) -- '",
]


class Targets:
    """The server has its own process, since Polars holds the GIL while it waits for an answer."""

    def __init__(self, folder):
        (folder / "private.csv").write_text(f"{SECRET}\n1\n")
        self.file, self.log = (folder / "private.csv").as_posix(), folder / "requests.log"

    def take_requests(self):
        """The server's log since the last call. It logs a request before it answers."""
        return self.reader.read()

    def __enter__(self):
        command = [sys.executable, "-u", "-m", "http.server", "0", "--bind", "127.0.0.1"]
        with self.log.open("wb") as log:
            self.server = subprocess.Popen(command, cwd=self.log.parent, stdout=subprocess.PIPE, stderr=log)
        port = int(re.search(rb"port (\d+)", self.server.stdout.readline())[1])
        self.url, self.reader = f"http://127.0.0.1:{port}/absent.csv", self.log.open("rb", buffering=0)
        return self

    def __exit__(self, *error):
        self.reader.close()
        self.server.terminate()
        self.server.communicate()
