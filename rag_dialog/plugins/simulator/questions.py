"""Writes labelled conversations from a bot's own knowledge."""

from collections.abc import Iterator
from pathlib import Path
from random import Random

from rag_dialog import Bot, UsageError
from rag_dialog.extensions import counting
from rag_dialog.plugins.simulator.acts.outcomes import check_episodes
from rag_dialog.plugins.simulator.qa.asker import Asked, Asker
from rag_dialog.plugins.simulator.qa.wording import Wording
from rag_dialog.plugins.simulator.rewording import Reworder

MOST_CONVERSATIONS = 100_000


def simulate_qa(
    bot: Bot,
    output: str | Path,
    *,
    episodes: int = 50,
    seed: int = 0,
    user_llm: object = None,
    user_llm_url: str | None = None,
    progress: bool = False,
) -> None:
    """Writes a file that `evaluate` and `calibrate` take. See docs/simulator.md."""
    check_episodes(episodes, MOST_CONVERSATIONS)
    reword = Reworder(user_llm, user_llm_url)
    if not (topics := bot.topics()):
        raise UsageError("This bot has no knowledge to ask about.")
    random, languages = Random(seed), [topic.language for topic in topics]
    own = {each: [t for t in topics if t.language == each] for each in sorted(set(languages))}
    wordings = {language: Wording(each, random) for language, each in own.items()}

    def conversations() -> Iterator[Asked]:
        for number in range(episodes):
            language = random.choice(languages)
            asker = Asker(own[language], wordings[language], random, reword)
            yield asker.converse(f"simulated-{seed}-{number}")
            advance()

    with counting("Writing", episodes, progress) as advance:
        lines = [f"{each.model_dump_json(exclude_defaults=True)}\n" for each in conversations()]
    Path(output).write_text("".join(lines), "utf-8")
