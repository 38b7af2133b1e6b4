"""Fermiac's functions for a notebook that runs elsewhere. Set FERMIAC_TOKEN to your key, and they ask the server."""

import io
import json
import os
import pickle
import urllib.request
from typing import Any

FERMIAC_URL = os.environ.get("FERMIAC_URL", "http://127.0.0.1:8765")


def _request(method: str, path: str, body: bytes | None = None) -> bytes:
    if "FERMIAC_TOKEN" not in os.environ:
        raise RuntimeError(f'This asks {FERMIAC_URL}. Set os.environ["FERMIAC_TOKEN"] to your key, and run it again.')
    headers = {"authorization": f"Bearer {os.environ['FERMIAC_TOKEN']}", "user-agent": "fermiac-notebook"}
    with urllib.request.urlopen(urllib.request.Request(FERMIAC_URL + path, body, headers, method=method)) as response:
        return bytes(response.read())


def _run(code: str) -> None:
    result = json.loads(_request("POST", "/execute", json.dumps({"code": code, "workspace": "jupyter"}).encode()))
    if result["status"] != "ok":
        raise ValueError(result["message"])


def load_dataset(name: str) -> Any:
    import pandas

    _run(f"load_dataset({name!r}).to_parquet('.value')")
    return pandas.read_parquet(io.BytesIO(_request("GET", "/v1/workspaces/jupyter/files/.value")))


def save_dataset(name: str, df: Any, response: Any = None) -> str:
    import pandas

    _request("PUT", "/v1/workspaces/jupyter/files/.value", pandas.DataFrame(df).rename(columns=str).to_parquet())
    responses = response if response is None or isinstance(response, str) else list(map(str, response))
    _run(f"save_dataset({name!r}, pd.read_parquet('.value'), {responses!r})")
    return f"_uploaded/{name}"


def load_run(run_id: str) -> Any:
    _run(f"pd.to_pickle(load_run({run_id!r}), '.value')")
    return pickle.loads(_request("GET", "/v1/workspaces/jupyter/files/.value"))
