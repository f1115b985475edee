"""The failures of a whole site."""

from rag_dialog.errors import RagDialogError, UnavailableError
from rag_dialog.knowledge.website.urls import Site


class SiteError(RagDialogError):
    """Nothing could be taken from a site, and what the index has of it stays."""

    def __init__(self, site: Site, cause: object) -> None:
        super().__init__(f"Cannot read {site.name}: {cause}.")
        self.cause = str(cause)


class SiteDownError(SiteError, UnavailableError):
    """A later crawl may succeed."""
