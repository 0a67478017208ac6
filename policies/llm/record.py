"""A file of replies: a header line, then one JSON line for each reply, appended as it arrives."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal

from filelock import FileLock
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from bidarena.policies.llm.reply import Reply
from bidarena.scoring.errors import InputError
from bidarena.scoring.files import write_atomically

HEADER = {"format": "bidarena-replies", "version": 1}
MAX_LINE = 64_000_000
MAX_TOKENS = 10**9
Tokens = Annotated[int, Field(ge=0, le=MAX_TOKENS)] | None


class _Line(BaseModel):
    model_config = ConfigDict(strict=True, defer_build=True)

    key: str
    fault: Literal["", "timeout", "cut_off", "refusal"]
    prompt_tokens: Tokens
    reply_tokens: Tokens


class Record:
    """Threads and processes may share one file. The first reply under a key stands, so all of them play the same."""

    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        self.replies: dict[str, Reply] = {}
        self._offset = self._lines = 0  # of the whole lines read
        self._threads, self._processes = threading.Lock(), FileLock(f"{self.path}.lock")

    def refresh(self) -> None:
        """Take in what was added since the last look. This writes nothing."""
        with self._using("read"):
            self._read()

    def create(self) -> None:
        """Prove that a reply can be kept, before one is paid for."""
        with self._using("write"):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self._processes:
                if not self.path.exists() or not self.path.stat().st_size:
                    write_atomically(self.path, json.dumps(HEADER).encode() + b"\n")
                self._read()
                self.path.open("ab").close()

    def add(self, key: str, prompt: str, reply: Reply) -> Reply:
        with self._using("write"), self._processes:
            self._read()
            if key not in self.replies:
                line = json.dumps({"key": key, **reply._asdict(), "prompt": prompt}).encode()
                with self.path.open("ab") as file:
                    unfinished = file.tell() > self._offset
                    file.write(b"\n" * unfinished + line + b"\n")
            return self.replies.setdefault(key, reply)

    @contextmanager
    def _using(self, verb: str) -> Iterator[None]:
        try:
            with self._threads:
                yield
        except OSError as error:
            raise InputError(f"cannot {verb} the record {self.path}: {error.strerror}") from None

    def _read(self) -> None:
        if not self.path.exists():
            return
        with self.path.open("rb") as file:
            file.seek(self._offset)
            while line := file.readline(MAX_LINE):
                if len(line) == MAX_LINE:
                    raise InputError(f"{self.path} has a line of over {MAX_LINE // 10**6} MB, so it is not a record")
                self._take(line)
                if not line.endswith(b"\n"):
                    break
                self._offset, self._lines = self._offset + len(line), self._lines + 1

    def _take(self, line: bytes) -> None:
        try:
            value = json.loads(line.decode("utf-8-sig"))
        except (ValueError, RecursionError):
            value = None
        if not self._lines:
            if not isinstance(value, dict) or value.get("format") != HEADER["format"]:
                raise InputError(f"{self.path} is not a record of replies: name another file")
            if value.get("version") != HEADER["version"]:
                raise InputError(f"{self.path} is a record of version {value.get('version')!r:.20}: upgrade bidarena")
        elif value is not None:  # a line that a kill cut short is passed over, and its call is made again
            try:
                read = _Line.model_validate(value)
            except ValidationError:
                read = None
            if read is None or not isinstance(value.get("text"), str):  # pydantic would refuse a lone surrogate
                raise InputError(f"{self.path}, line {self._lines + 1} is not a reply: restore or delete that line")
            self.replies.setdefault(read.key, Reply(value["text"], read.fault, read.prompt_tokens, read.reply_tokens))
