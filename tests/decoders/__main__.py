"""Usage: python3 -m decoders FORMAT FILE TOPIC

Reads an export by its format's rules, sharing no code with weft, and prints what it holds on one
topic as rows joined by " | ". It fails if the file breaks a rule.
"""

import gzip
import sys
from pathlib import Path

from decoders import callgrind, firefox, folded, perfetto, pprof

READERS = {
    "callgrind": callgrind.read,
    "firefox": firefox.read,
    "folded": folded.read,
    "perfetto": perfetto.read,
    "pprof": pprof.read,
}

if __name__ == "__main__":
    kind, path, topic = sys.argv[1:]
    data = Path(path).read_bytes()
    if kind == "pprof" or path.endswith(".gz"):
        data = gzip.decompress(data)
    sys.stdout.buffer.write(" | ".join(READERS[kind](data).rows(topic)).encode())
