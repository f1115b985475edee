"""Asking for a clause, an article or a rule by its number."""

import pytest

from rag_dialog import Bot

DOCUMENTS = {
    "storage.md": "# Storage terms\n## 2. Payment\n2.4 Pay by debit. See clause 4.2.\n"
    "## 4. Duties\n4.1 Keep the unit locked.\n\n4.2 Insure the goods.\n\n"
    "4.3 Do not store:\n\n(a) fuel;\n\n(b) plants.\n\n4.20 Return the trolleys.",
    "lease.md": "# Lease\n## 4. Use\n4.1 The flat is for living in.\n\n4.2 No dogs may be kept.",
    "pool.md": "# Pool rules\n1. Shower first.\n2. Wear a cap.",
    "tea.md": "# Making tea\n1. Boil water.\n2. Add leaves.\n3. Pour.",
    "help.md": "# Housing\nWe accept Section 4 vouchers at all flats.",
    "办法.md": "# 办法\n## 第二章 考勤\n第三条 九点前打卡。\n\n第十二条 婚假共十天。",
}


@pytest.fixture
def chat(empty_kb, write, reranker):
    paths = [write(f"docs/{name}", text) for name, text in DOCUMENTS.items()]
    empty_kb.sync(paths[0].parent)
    return Bot(empty_kb).conversation


def said(reply):
    return reply.text.rpartition("\n\n")[0] if reply.status == "answered" else reply.status


def test_a_provision_is_given_alone_or_refused(chat):
    expected = {
        "What does clause 4.20 say?": "4.20 Return the trolleys.",
        "clause 4.2 of the lease": "4.2 No dogs may be kept.",
        "§ 4.3(b)": "4.3 Do not store:\n\n(b) plants.",
        "rule 2": "2. Wear a cap.",
        "第12条": "第十二条 婚假共十天。",
        "第二章第三条规定了什么": "第三条 九点前打卡。",
        "第一章第三条": "not_found",
        "What does clause 4.9 say?": "not_found",
        "clause 4.3 of the lease": "not_found",
        "section 3": "not_found",
        "What does clause 4.2 say?": "clarify",
        "Do you accept section 4 vouchers?": "We accept Section 4 vouchers at all flats.",
        "Which clause says to lock the unit?": "4.1 Keep the unit locked.",
    }
    assert {message: said(chat().send(message)) for message in expected} == expected


def test_a_bare_number_follows_in_the_document_at_hand(chat):
    talk = chat()
    talk.send("What does clause 4.20 say?")
    assert said(talk.send("And 4.2?")) == "4.2 Insure the goods."
    assert said(talk.send("and 9.9?")) == "not_found"
