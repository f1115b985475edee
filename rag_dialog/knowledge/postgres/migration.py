"""Brings an index of an earlier format up to date."""

import logging

import numpy as np

from rag_dialog.errors import RagDialogError, UnavailableError
from rag_dialog.knowledge.keywords import TERM_COUNT
from rag_dialog.knowledge.postgres.postings import add_postings
from rag_dialog.knowledge.postgres.schema import FORMAT_VERSION, SINCE_FORMAT_2, STORE, TOTALS
from rag_dialog.knowledge.postgres.writes import MOST_PENDING
from rag_dialog.sql.postgres import PostgresDatabase

logger = logging.getLogger(__name__)

# With no cascade, a release that is still running cannot delete a section and leave its postings.
_FROM_FORMAT_1 = f"""
DROP TABLE postings;
ALTER TABLE vectors DROP CONSTRAINT vectors_section_fkey,
    ADD FOREIGN KEY (section) REFERENCES sections;
{SINCE_FORMAT_2};
INSERT INTO totals {TOTALS.format("TRUE")}
"""


def migrate(database: PostgresDatabase) -> None:
    """In one transaction, so a failure leaves the index as it was."""
    try:
        with database.transaction(write=True):
            database.lock("writing")
            if database.format_version(STORE) < FORMAT_VERSION:  # or another process came first
                logger.info("Upgrading the index in %s.", database.location)
                _from_format_1(database)
    except UnavailableError:
        raise
    except RagDialogError as error:
        raise RagDialogError(
            f"{error} The index is from an earlier release, and is upgraded when it is first "
            "opened. Run `rag-dialog show --index URL` once as the role that owns its tables."
        ) from None


def _from_format_1(database: PostgresDatabase) -> None:
    for statement in _FROM_FORMAT_1.split(";"):
        database.rows(statement)
    query, last = "SELECT key, terms FROM sections WHERE key > ? ORDER BY key LIMIT ?", 0
    while rows := database.rows(query, last, MOST_PENDING):
        add_postings(database, {key: np.frombuffer(terms, TERM_COUNT) for key, terms in rows})
        last = rows[-1][0]
    database.rows("UPDATE formats SET version = 2 WHERE store = ?", STORE)
