import pytest

from rag_dialog import RagDialogError, UsageError, load_bot


def test_a_toml_file_finds_its_documents_beside_it(write, handbook, encoder):
    write("bot/docs/handbook.md", handbook.read_bytes())
    file = write("bot/bot.toml", '\ufeffknowledge = "docs"\r\ntop_k = 1\r\nopening = "Hi."\r\n')
    chat = load_bot(file).conversation()
    assert (chat.opening.status, chat.opening.text) == ("scripted", "Hi.")
    assert [source.document for source in chat.send("flat tyre").sources] == ["docs/handbook.md"]
    assert load_bot(file, threshold=0.9).threshold == 0.9


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("treshold = 0.5", "'treshold' is not a setting; did you mean 'threshold'"),
        ('top_k = "many"', "top_k"),
        ('[not_found]\nfr = "Non"', "'fr' is not a language"),
        ("knowledge = ", "not valid TOML"),
        ('knowledge = "absent"', "no file or folder"),
        ("", "nothing to answer from"),
    ],
)
def test_a_wrong_toml_file_names_the_cause(write, content, message):
    with pytest.raises(UsageError, match=message):
        load_bot(write("bot.toml", content))


def test_documents_with_no_text_are_an_error(write, encoder):
    with pytest.raises(RagDialogError, match="no text"):
        load_bot(write("blank.md", "\n"))


def test_an_index_folder_is_answered_from(kb, index):
    assert load_bot(index).conversation().send("flat tyre").status == "answered"


def test_importing_a_bot_loads_no_chinese_dictionary(python):
    code = "import sys; from rag_dialog import Bot; print('rjieba' in sys.modules)"
    assert python("-c", code).stdout.strip() == "False"
