"""Playing one episode on the record."""

import contextlib
from pathlib import Path

from bidarena.envs.ledger.answers import AnswerCommitter
from bidarena.envs.ledger.events import Listener, Recorder, seated
from bidarena.envs.ledger.writer import Writer
from bidarena.envs.lineup import Lineup
from bidarena.envs.seeds import Seed


def play_episode(
    lineup: Lineup, seed: Seed, *listeners: Listener, ledger: str | Path | None = None, resume: bool = False
) -> None:
    """Play the seed's first episode. A resumed one is replayed from its start, so listeners and policies see it all."""
    batch, policies = lineup.batch, seated(lineup)
    with contextlib.nullcontext() if ledger is None else contextlib.closing(Writer(ledger, resume)) as writer:
        kept, next_line = ([writer.write], writer.committed.next_line) if writer else ([], None)
        recorder = Recorder(batch, *kept, *listeners, policies=policies, next_line=next_line)
        batch.start(seed)
        while not batch.over:
            turn = lineup.new_turn()
            recorder.remarks, committer = turn.remarks, AnswerCommitter(recorder, turn)
            if writer:
                committer.restore(writer.committed)
                turn.on_answer = committer.on_answer
            try:
                bids = lineup.play(turn)
            finally:
                if committer.fault:
                    raise committer.fault from None
            batch.submit(bids)
        if writer and (extra := writer.committed.upcoming(1)):
            raise extra[0].error("it comes after the end of the episode")
