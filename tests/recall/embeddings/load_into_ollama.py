"""Wait for the Ollama in this network namespace, and give it a folder of weights as a model."""

import hashlib
import sys
import time
from pathlib import Path

import httpx


def main(folder, name):
    with httpx.Client(base_url="http://127.0.0.1:11434/api", timeout=120) as client:
        for _ in range(600):
            try:
                client.get("/version")
                break
            except httpx.ConnectError:
                time.sleep(0.1)
        files = {}
        for path in folder.rglob("*"):
            relative = path.relative_to(folder).as_posix()
            if path.is_file() and not relative.startswith("."):
                data = path.read_bytes()
                files[relative] = digest = f"sha256:{hashlib.sha256(data).hexdigest()}"
                client.post(f"/blobs/{digest}", content=data).raise_for_status()
        model = {"model": name, "files": files, "stream": False}
        client.post("/create", json=model).raise_for_status()


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
