"""Real documentation, from Debian's packages. They are unpacked, and not installed."""

import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from rag_dialog.cache import cache_folder


def unpacked(package: str) -> Path:
    """The labels were made on the versions of Debian 12."""
    folder = cache_folder("training", "debian", "") / package
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder.parent) as work:
            subprocess.run(["apt-get", "download", "-qq", package], cwd=work, check=True)
            [archive] = Path(work).glob("*.deb")
            subprocess.run(["dpkg-deb", "-x", archive, "files"], cwd=work, check=True)
            Path(work, "files").rename(folder)
    return folder


def site(package: str) -> Path:
    """A folder of its pages of prose, as an owner would index them."""
    folder = cache_folder("training", "sites", "") / package
    generated = "_modules", "genindex", "search", "modindex", "changes", "release-notes", "404"
    pages = [each for each in unpacked(package).rglob("*.html") if not each.is_symlink()]
    top = min((page.parent for page in pages), key=lambda each: len(each.parts))
    for page in pages:
        name = page.relative_to(top)
        if not any(part in str(name) for part in generated) and name.stem != "api":
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(page.read_bytes())
    return folder
