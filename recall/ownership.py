"""Whether a file is still as recall wrote it, judged by the hashes recorded at that time."""

from recall import backups

OURS, EDITED, MISSING = "ours", "edited", "missing"


def state(data: bytes | None, *hashes: str, in_git: bool = False, digits: int = 64) -> str:
    """Judge a file's bytes, or None for no file, by the first `digits` of their SHA-256.

    git may convert the line ends of a file that is `in_git`, which is no edit.
    """
    if data is None:
        return MISSING
    forms = [data]
    if in_git and b"\0" not in data:
        plain = data.replace(b"\r\n", b"\n")
        forms += [plain, plain.replace(b"\n", b"\r\n")]
    return OURS if any(backups.digest(form)[:digits] in hashes for form in forms) else EDITED
