"""Which terms each formula has. The modules of rag_dialog/retrieval/signals define the names."""

from rag_dialog.retrieval.weights import Stage

_ASPECTS = "overview signs cause action avoid help after prevention"
_COMMON_OFFERS = " ".join(f"aspect_offered_{x}" for x in ("signs", "action", "avoid", "after"))


def _terms(names: str, times: str = "") -> list[str]:
    """Each name, or its product with each of `times`."""
    if not times:
        return names.split()
    return [f"{name} * {other}" for name in names.split() for other in times.split()]


_WORDINGS = [
    *_terms("wording_lead wording_topic_lead wording_close wording_given"),
    *_terms("wording_keywords wording_topic_keywords"),
    *_terms("wording_class wording_class_topic wording_spelling"),
    *_terms("wording_class wording_spelling", "flat"),
]

RANKING = [
    *_terms("similarity topic_passage title heading"),
    *_terms("english_passage english_centre english_title english_topic"),
    *_terms("keywords keywords_rank topic_keywords topic_keywords_amount title_named"),
    *_terms("english_context context_topic context_blend near_focus"),
    *_terms("context_keywords context_keywords_rank context_topic_keywords"),
    *_terms("on_topic on_topic_root visited_topic echoed_topic"),
    *_terms("last_section seen_section next_section"),
    *_terms("aspect_match lead first length foreign"),
    *(f"aspect_offered_{aspect}" for aspect in _ASPECTS.split()),
    *_terms("foreign", "small_base"),
    *_terms(_COMMON_OFFERS, "standalone visited_topic"),
    *_terms("english_passage best_similarity best_keywords_amount", "foreign"),
    # The more a message says for itself, the less the history counts.
    *_terms("on_topic_root context_topic heading english_title topic_keywords", "standalone"),
    *_terms("on_topic_root last_section context_keywords_rank", "terms"),
    *_terms("context_topic last_section", "best_title new_title_named"),
    *_terms("context_topic context_keywords_rank", "context_likeness"),
    *_terms("on_topic_root", "last_turn_weight"),
    *_terms("english_passage", "chinese"),
    *_WORDINGS,
    *_terms("wording_lead wording_topic_lead", "chinese standalone"),
    *_terms("name_said name_behind name_of_row"),
    *_terms("name_said name_behind on_topic_root", "name_alike"),
    *_terms("instructs introduces defers"),
    *_terms("instructs introduces defers lead", "how"),
    *_terms("defers", "statement"),
    *_terms("introduces", "aspect_asked_overview"),
    # A report of how things stand needs other sections than a question with the same words.
    *_terms(f"{_COMMON_OFFERS} aspect_offered_help last_section on_topic_root", "statement"),
]
ANSWERABLE = [
    *_terms("odds topic_odds"),
    *_terms("similarity topic_similarity best_similarity topic_passage title best_title heading"),
    *_terms("english_passage english_centre english_title english_topic"),
    *_terms("keywords keywords_amount keywords_rank topic_keywords_amount best_keywords_amount"),
    *_terms("missing missing_share topic_missing topic_missing_share unknown unknown_share"),
    *_terms("title_named new_title_named terms"),
    *_terms("english_context context_topic context_blend context_likeness near_focus"),
    *_terms("context_keywords context_keywords_rank has_history last_turn_weight"),
    *_terms("on_topic on_topic_root visited_topic echoed_topic last_section seen_section"),
    *_terms("standalone aspect_match aspect_in_topic flat length foreign chinese"),
    *(f"aspect_asked_{aspect}" for aspect in [*_ASPECTS.split(), "other"]),
    *_terms("english_passage missing_share topic_missing unknown terms", "standalone"),
    *_terms("on_topic_root last_turn_weight aspect_match", "standalone"),
    *_terms("english_passage", "flat foreign chinese"),
    *_WORDINGS,
    # Wordings raise every cosine and keyword score, and bases without them must not pay for that.
    "wording_in_base",
    *_terms("similarity missing_share topic_missing unknown_share", "wording_in_base"),
    *_terms("english_passage on_topic_root", "wording_in_base"),
    "small_base",
    *_terms("english_passage odds foreign missing_share", "small_base"),
    *_terms("terms missing on_topic_root standalone odds last_turn_weight", "flat"),
    "wording_class_best",
    *_terms("how introduces"),
    *_terms("instructs introduces", "how"),
    *_terms(
        "name_said name_behind name_alike name_unknown name_altered name_of_row name_of_no_row"
    ),
    *_terms("name_unknown name_altered name_said", "name_alike"),
    *_terms("name_unknown unknown", "name_of_no_row"),
]
RIGHT = _terms("odds topic_odds flat") + _terms("odds topic_odds", "flat")

RERANKED_RANKING = [
    *RANKING,
    *_terms("reranker reranker_topic reranker_belief reranker_read"),
    *_terms("reranker", "standalone chinese foreign"),
    *_terms("reranker_topic", "standalone"),
]
RERANKED_ANSWERABLE = [
    *ANSWERABLE,
    *_terms("reranker reranker_best reranker_belief"),
    *_terms("reranker reranker_belief", "standalone flat"),
    *_terms("reranker_best", "flat"),
    *_terms("reranker", "foreign small_base"),
]
RERANKED_RIGHT = [*RIGHT, "reranker_belief", "reranker_belief * flat", "reranker * flat"]

READ_RANKING = [
    *RERANKED_RANKING,
    *_terms("reader reader_belief"),
    *_terms("reader", "standalone wording_given statement"),
]
READ_ANSWERABLE = [
    *RERANKED_ANSWERABLE,
    *_terms("reader reader_best reader_focus"),
    # The reader learnt from sections on the question's subject, and means little on others.
    *_terms("reader_belief", "reranker_belief similarity"),
    *_terms("reader reader_belief", "standalone flat wording_given statement chinese"),
    *_terms("reader_belief", "missing_share"),
]
READ_RIGHT = [*RERANKED_RIGHT, "reader_belief", "wording_class"]

START = Stage(
    ranking={"similarity": 8, "english_topic": 8, "keywords": 6, "on_topic_root": 2},
    answerable={"1": -3, "context_blend": 8},
    right={"odds": 1},
)
"""Set by eye, to produce the histories that the first fit learns from."""
