"""The cost of a turn in a tree, by its size: python -m benchmarks.tree

A tree is a run of questions, each with a validator and a reply, as one chain. So a position is as
deep as it can be. The runtime's own cost is the whole turn less the reading of the message, which
is also the baseline: the built-in extractor, given every item of the tree.
"""

from collections.abc import Callable
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any
from unittest.mock import patch

from rag_dialog import load_bot
from rag_dialog.dialogue.understand.extract.extractor import Extractor

SIZES = (100, 200, 400, 800, 1600, 3200)
TURNS = 400

_SOURCE = """
from chattree_def import *
chattree = ChatTree()
node = chattree.create_node
last = node("#start#", {"chattree_title": "Form", "system_role": "clerk", "user_role": "user"})
for number in range(SIZE // 5):
    name = "{detail %d}" % number
    ask = node("#single_turn_interact#", {"infoitem": name, "system_question": "What is next?"})
    wrong = node("#condition#script", {"function": lambda ctx, name=name: ctx[name] == "mauve"})
    again = node("#activity#ask_again", {"infoitem": name})
    count = node("#activity#execute_script", {"function": lambda ctx: ctx.__setitem__("n", 1)})
    told = node("#inform_user#", {"inform_content": "I have " + name})
    last >> ask >> [wrong >> again, count >> told]
    last = told
"""


def measure(path: Path, questions: int) -> tuple[list[float], list[float]]:
    """The runtime's and the extractor's milliseconds in each turn. Every fifth is asked again."""
    bot, own, reading = load_bot(path), list[float](), list[float]()
    extract: Callable[..., object] = Extractor.extract

    def timed(*arguments: Any) -> object:
        start = perf_counter()
        extracted = extract(*arguments)
        reading.append((perf_counter() - start) * 1000)
        return extracted

    with patch.object(Extractor, "extract", timed):
        while len(own) < max(TURNS, questions):
            chat = bot.conversation()
            while not chat.end_reason:
                start = perf_counter()
                chat.send("green" if len(own) % 5 else "mauve")
                own.append((perf_counter() - start) * 1000 - reading[-1])
    return own, reading


def main() -> None:
    print("nodes  runtime: median, p95 (ms)  per 100 nodes  extractor: median  runtime/extractor")
    with TemporaryDirectory() as folder:
        for size in SIZES:
            path = Path(folder, f"form{size}.py")
            path.write_text(f"SIZE = {size}\n{_SOURCE}", "utf-8")
            own, reading = measure(path, size // 5)
            middle, high = median(own), quantiles(own, n=20)[-1]
            print(
                f"{size:5}  {middle:15.2f} {high:9.2f}  {middle / size * 100:13.2f}"
                f"  {median(reading):17.2f}  {middle / median(reading):17.2f}"
            )


if __name__ == "__main__":
    main()
