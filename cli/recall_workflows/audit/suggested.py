"""The guards that recall would suggest, as rules to audit."""

import os

from recall.git.repo import Repo
from recall.index import claim_rows
from recall.vault.claim import Claim
from recall_workflows import guard_suggest


def claims(repo: Repo) -> list[Claim]:
    """One that is made from a hand-written line has that line's file and number."""
    # Not through `guard_suggest.offers`, which brings the index up to date.
    catalog = claim_rows.load(repo, write=False)
    found = [offer.claim for offer in guard_suggest._of_claims(catalog.claims)]
    for offer in guard_suggest._of_lines(repo, catalog):
        name, _, number = offer.name.rpartition(":")
        found.append(offer.claim._replace(path=os.path.join(repo.top, name), line=int(number)))
    return found
