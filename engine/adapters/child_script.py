"""The jobs of a child process: serving a model with llama.cpp, and fetching one.

Both can print, block and crash, so neither runs in the workbench's process. The job is one line
of JSON on standard input, and each report is one on standard output. Nothing here imports `engine`.
"""

import json
import os
import shutil
import sys
import threading
from typing import Any, TextIO

Job = dict[str, Any]


def serve(job: Job, reports: TextIO) -> None:
    import xllamacpp

    params = xllamacpp.CommonParams()
    params.model.path = job["path"]
    params.api_keys = [job["key"]]
    params.hostnames = ["127.0.0.1"]
    params.port = 0
    params.ui = False
    params.endpoint_slots = False
    params.verbosity = 1  # errors
    params.cache_ram_mib = 1024
    for name, value in job["params"].items():
        setattr(params, name, value)
    server = xllamacpp.Server(params)
    report(reports, url=server.listening_address)
    threading.Event().wait()


def measure(job: Job, reports: TextIO) -> None:
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    report(reports, size=get_hf_file_metadata(hf_hub_url(job["repo"], job["file"])).size or 0)


def download(job: Job, reports: TextIO) -> None:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.utils.tqdm import tqdm

    class Progress(tqdm):
        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            report(reports, done=int(self.n), total=int(self.total or 0))

    path = hf_hub_download(job["repo"], job["file"], local_dir=job["scratch"], tqdm_class=Progress)
    report(reports, path=path)
    threading.Event().wait()  # until the parent has taken the file


def report(reports: TextIO, **facts: Any) -> None:
    reports.write(json.dumps(facts) + "\n")
    reports.flush()


def leave(job: Job) -> None:
    if scratch := job.get("scratch"):
        shutil.rmtree(scratch, ignore_errors=True)
    os._exit(0)


def leave_with_parent(job: Job) -> None:
    """The system closes the parent's end of the pipe however the parent dies."""
    os.read(0, 1)
    leave(job)


def main() -> None:
    job = json.loads(sys.stdin.readline())
    reports = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # send what libraries print to the log, so that it cannot garble a report
    threading.Thread(target=leave_with_parent, args=(job,), daemon=True).start()
    try:
        {"serve": serve, "measure": measure, "download": download}[job["kind"]](job, reports)
    except Exception as error:  # noqa: BLE001
        status = getattr(getattr(error.__cause__ or error, "response", None), "status_code", None)
        report(reports, error=str(error) or type(error).__name__, status=status)
    finally:
        leave(job)


if __name__ == "__main__":
    main()
