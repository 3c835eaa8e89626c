"""Refits every shipped head. The same machine and packages give the same files, byte for byte.

The folder holds these files of JSON lines, from the sources that docs/architecture.md credits:

  train/emotion-en.jsonl, emotion-zh.jsonl  text, accept, source: the training splits of
                                            GoEmotions and BRIGHTER, with Linger's labels
  train/safety-en.jsonl, safety-zh.jsonl    text, risk: C-SSRS posts and PsySUICIDE
  chat/everyday-en.jsonl, everyday-zh.jsonl turns, source: XPersona and KdConv. The foreign
                                            head also needs fr, id, it, ja and ko

Refit after changing fitting/examples/, or a language's cues.toml, chat_spelling.toml, risk*.toml
or conduct.toml. The heads share examples, so run the whole fit before committing a change.
"""

import argparse
import sys
from pathlib import Path

from threadpoolctl import threadpool_limits

from core.models.encoder import load_encoder
from core.values import LingerError
from fitting import concerns, emergency, foreign, reading, risk
from fitting.files import KeptEncoder

HEADS = {
    "reading": reading.fit,
    "risk": risk.fit,
    "foreign": foreign.fit,
    "concerns": concerns.fit,
    "emergency": emergency.fit,
}


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m fitting",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("data", type=Path, help="the folder that holds train/ and chat/")
    parser.add_argument("--only", choices=HEADS, help="leave the other heads alone")
    parser.add_argument("--cache", type=Path, help="a file to keep encodings in, for the next run")
    arguments = parser.parse_args()
    folder: Path = arguments.data
    try:
        if not folder.is_dir():
            raise LingerError(f"{folder} is no folder. --help says what it should hold.")
        encoder = KeptEncoder(load_encoder(), arguments.cache)
        # The order of a sum depends on the number of threads, and so would the weights' last bits.
        with threadpool_limits(1):
            for name in [arguments.only] if arguments.only else HEADS:
                print(f"Fitting {name}", file=sys.stderr)
                HEADS[name](folder, encoder)
    except LingerError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
