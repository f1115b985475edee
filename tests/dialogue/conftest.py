import pytest

from rag_dialog.text.language import plain_words


@pytest.fixture(scope="session")
def training_phrases(root):
    files = [*root.glob("knowledge/urgent/*.txt"), root / "knowledge/uncovered.txt"]
    return {plain_words(line) for file in files for line in file.read_text("utf-8").splitlines()}


@pytest.fixture
def talk(request, training_phrases):
    """A test of the first-aid bot proves nothing with a message that the bot was trained on."""

    def talk(bot, *messages):
        if "first_aid" in request.fixturenames:
            assert not [each for each in messages if plain_words(each) in training_phrases]
        chat = bot.conversation()
        return [chat.send(message) for message in messages]

    return talk
