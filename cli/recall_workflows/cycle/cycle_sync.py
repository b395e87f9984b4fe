"""Resolve the conflict copies that a file sync left in the personal vault.

A copy is deleted last, once the archive holds both versions. So a run that
is killed loses nothing, and the next one finds the copy again.
"""

import os
import time
from contextlib import suppress

from recall import backups, files, limits, machine, paths
from recall.captures import inbox
from recall.errors import BadFile
from recall.sync import ignores, leftovers
from recall.sync.leftovers import Leftover
from recall.sync.merge import Merge, Version, merge
from recall.vault import claim_store, claimfile, collisions, layers, shipped
from recall.vault.claim import PROJECT, PROPOSED, SUPERSEDED, Claim
from recall.vault.layers import Layer
from recall_compiler.core import pages
from recall_workflows.cycle.cycle_run import CycleEvent, Upkeep
from recall_workflows.keep_going import surviving

_STALLED_AFTER_SECONDS = 3600
_BY_HAND = "merge it into the original by hand, then delete it"


def resolve_copies(run: Upkeep) -> None:
    """Every machine reports. Only the one that keeps the vault resolves."""
    if not os.path.isdir(run.vault):
        return
    run.warnings += machine.doubts(run.vault) + ignores.gaps(run.vault)
    for found in leftovers.find(run.vault):
        with surviving(run.errors):
            if trouble := _resolve(run, found):
                run.warnings.append(f"{paths.shown(found.path)}: {trouble}")
    for layer in run.layers():
        for claim in filter(_is_cut_short, run.claims(layer)):
            run.warnings.append(
                f"{paths.shown(claim.path)}: it ends inside its statement; let the sync finish"
            )


def _is_cut_short(claim: Claim) -> bool:
    begun = claim.title.startswith(claim.statement) and claim.title != claim.statement
    return begun and not (files.read(claim.path) or b"\n").endswith(b"\n")


def _resolve(run: Upkeep, found: Leftover) -> str:
    """Resolve a copy, or say why it stays."""
    if found.kind == leftovers.PLACEHOLDER:
        return "iCloud has not downloaded this file, so it is not read; keep the folder downloaded"
    if found.kind == leftovers.PARTIAL:
        with suppress(OSError):
            if time.time() - os.lstat(found.path).st_mtime > _STALLED_AFTER_SECONDS:
                return "a transfer that never finished, not read; run the sync again"
        return ""
    layer = _layer_of(run, found.original)
    if not _is_a_copy(run, found, layer):
        return ""
    if not os.path.lexists(found.original):
        return "a conflict copy whose original is gone; give it that name again, or delete it"
    if not all(os.path.isfile(p) and not os.path.islink(p) for p in (found.path, found.original)):
        return f"a conflict copy of a folder or link; {_BY_HAND}"
    if not run.keeps_vault:
        return (
            f"a conflict copy, left to {machine.cycle_runner()};"
            " if the sync does not carry it there, run `recall cycle --here`"
        )
    copy = files.read(found.path, limit=limits.CAPTURE_BYTES) or b""
    original = run.unwritten.get(found.original) or files.read(found.original) or b""
    if layer:
        return _resolve_claim(run, layer, found, original, copy)
    if not original.startswith(copy) and not _is_generated(run, found, original, copy):
        return f"a conflict copy that differs, not read; {_BY_HAND}"
    _archive(run, found, copy)
    _remove(run, found, copy, "it added nothing")
    return ""


def _is_a_copy(run: Upkeep, found: Leftover, layer: Layer | None) -> bool:
    name = os.path.basename(found.original)
    if layer is None and paths.inside(found.path, inbox.folder(run.vault)):
        return False  # A copy of a capture is a capture.
    if found.kind == leftovers.COPY:
        return True
    if layer is None:
        return name in (pages.INDEX, shipped.MANIFEST, "config.toml", "remotes.txt")
    copy = _version(layer, found.path, files.read(found.path) or b"")
    return copy is not None and f"{copy.claim.id}.md" == name


def _is_generated(run: Upkeep, found: Leftover, original: bytes, copy: bytes) -> bool:
    """Whether recall wrote all that the copy adds, and so can write it again."""
    name = os.path.relpath(found.original, run.vault).replace(os.sep, "/")
    if name == pages.INDEX or name.startswith("knowledge/topics/"):
        new, old = ({*files.decode(data, lenient=True).splitlines()} for data in (copy, original))
        return all(pages.is_generated(line) for line in new - old if line.strip())
    return name == shipped.MANIFEST or name.startswith(f"{machine.FOLDER}/")


def _layer_of(run: Upkeep, path: str) -> Layer | None:
    held = layers.held_layer()
    parts = (layers.account_part(held, name) for name in ("", *layers.accounts_in(held)))
    around = [x for x in (*run.layers(), *parts) if paths.inside(path, x.folder)]
    layer = max(around, key=lambda layer: len(layer.folder), default=None)
    is_claim = layer and layer.name != PROJECT and layers.is_claim_name(os.path.basename(path))
    return layer if is_claim else None


def _version(layer: Layer, path: str, data: bytes) -> Version | None:
    with suppress(BadFile):
        if len(data) <= limits.CLAIM_BYTES:
            return Version(claimfile.parse(data, path, layer.name, layer.scope)[0], data)
    return None


def _resolve_claim(run: Upkeep, layer: Layer, found: Leftover, original: bytes, copy: bytes) -> str:
    ours, theirs = (_version(layer, found.original, data) for data in (original, copy))
    cut_short = "the other side was cut short"
    if ours and theirs and collisions.can_name_a_file(ours.claim.id):
        if ours.claim.id != theirs.claim.id:
            return f"a conflict copy with another id, not read; {_BY_HAND}"
        free = _free_place(run, layer, ours, theirs)
        merged = merge(ours, theirs, free.id, run.now)
    elif ours and original.startswith(copy):
        free, merged = ours.claim, Merge(ours, ours, original, None, cut_short)
    elif theirs and copy.startswith(original):
        free, merged = theirs.claim, Merge(theirs, theirs, copy, None, cut_short)
    else:
        return f"a conflict copy, and one of the two is no valid claim; {_BY_HAND}"
    if merged.kept != original:
        files.require_writable(found.original)
        _archive(run, found, original)
    _archive(run, found, copy)
    if merged.beside:
        _set_beside(run, layer, merged, free)
    kept = run.put_claim(layer, found.original, original, merged.kept)
    _remove(run, found, copy, merged.reason, kept)
    return ""


def _free_place(run: Upkeep, layer: Layer, ours: Version, theirs: Version) -> Claim:
    """The other version's id and path: new ones, unless a run that was cut short gave it some."""
    for claim in run.claims(layer):
        if claim.id.removeprefix(f"{ours.claim.id}-").isdigit():
            there = _version(layer, claim.path, files.read(claim.path) or b"")
            other = merge(ours, theirs, claim.id, run.now).other
            if there and (there.substance, claim.created) == (other.substance, other.claim.created):
                return claim
    beside = layer._replace(folder=os.path.dirname(ours.claim.path))
    return claim_store.placed(ours.claim, beside, run.catalog(layer))


def _set_beside(run: Upkeep, layer: Layer, merged: Merge, free: Claim) -> None:
    if free not in run.claims(layer):
        claim = run.put_claim(layer, free.path, None, merged.beside or b"")
        action = {PROPOSED: "proposed", SUPERSEDED: "superseded"}.get(claim.status, "")
        action = "renumbered" if merged.renumbered else action
        run.events.append(
            CycleEvent(action, claim.path, "the other side of a sync conflict", claim)
        )
    if merged.renumbered:
        others = [claim for claim in run.claims(layer) if claim.id != free.id]
        older, newer = merged.keeper.claim, merged.other.claim
        run.change(layer, collisions.following(others, older, newer, free.id), [])


def _archive(run: Upkeep, found: Leftover, data: bytes) -> None:
    folder, name = os.path.split(os.path.relpath(found.original, run.vault))
    kept = os.path.join("archive", "conflicts", folder, f"{backups.digest(data)[:8]}-{name}")
    if not run.dry_run:
        files.write(os.path.join(run.vault, kept), data, mode=0o600)


def _remove(
    run: Upkeep, found: Leftover, copy: bytes, reason: str, claim: Claim | None = None
) -> None:
    if not run.dry_run:
        files.remove(found.path, copy)
    run.forget_file(found.path)
    detail = f"{reason}; the conflict copy is in archive/conflicts/"
    run.events.append(CycleEvent("resolved", found.original, detail, claim))
