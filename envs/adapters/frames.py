"""A picture of one task, for videos: every bid with the terms of its score, each bidder's profit, and the outcome."""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from bidarena.base.text import count, days, dollars, printable
from bidarena.envs.ledger.schema import Score
from bidarena.envs.ledger.story import Story, TaskStory
from bidarena.scoring.entry import POINT

WIDTH, MARGIN, TOP, ROW, FOOT, MOST_ROWS = 960, 24, 112, 48, 80, 10  # video codecs want sides that 16 divides
BID, TERMS, TERMS_WIDTH, SCORE, PROFIT = 180, 376, 376, 820, WIDTH - MARGIN  # where each column is
FINE = 3  # text is drawn this much larger and shrunk, which spaces its letters evenly
PAPER, WON, RULE, INK, MUTED, UP, DOWN = "#ffffff", "#e9f1fb", "#dde2e9", "#1a2029", "#596474", "#2f7fd0", "#e0803a"


def draw_frame(story: Story, task: TaskStory) -> NDArray[np.uint8]:
    """Its size depends only on the number of bidders."""
    rows, posted = min(len(story.names), MOST_ROWS), task.task
    frame = _Frame(story, task, TOP + ROW * rows + FOOT)
    title = f"Task {posted.task + 1:,} of {story.episode.tasks:,}" + f": {posted.title}" * bool(posted.title)
    frame.write(MARGIN, 34, title, 24, room=WIDTH - 280)
    frame.write(PROFIT, 34, _phase(task), 18, UP, right=True)
    facts = (
        f"Budget {dollars(posted.budget)}, deadline {days(posted.deadline_days)}, {story.episode.scorer.name} scorer"
    )
    frame.write(
        MARGIN, 62, facts + f". The first {rows} of {len(story.names)} bidders" * (rows < len(story.names)), 15, MUTED
    )
    frame.draw_headings()
    scores = {score.seat: score for score in task.ranking}
    seats = range(rows) if rows == len(story.names) else list(dict.fromkeys([*scores, *range(len(story.names))]))[:rows]
    for row, seat in enumerate(seats):
        frame.draw_bidder(TOP + ROW * row, seat, scores.get(seat))
    for row, line in enumerate(_outcome(story, task)):
        frame.write(MARGIN, TOP + ROW * rows + 28 + 24 * row, line, 16)
    return np.array(frame.image)


class _Frame:
    def __init__(self, story: Story, task: TaskStory, height: int) -> None:
        self.story, self.task, self.image = story, task, Image.new("RGB", (WIDTH, height), PAPER)
        self.pen, self.term_width = ImageDraw.Draw(self.image), TERMS_WIDTH // len(story.episode.scorer.terms)
        self.longest = max((abs(term) for score in task.ranking for term in score.terms.values()), default=0) or 1

    def write(
        self,
        x: int,
        y: int,
        text: str,
        size: int = 15,
        fill: str = INK,
        *,
        right: bool = False,
        room: int = PROFIT - MARGIN,
    ) -> None:
        ink = _lettering(text, size, room)
        self.image.paste(fill, (x - ink.width * right, y - size), ink)

    def draw_headings(self) -> None:
        terms = [(TERMS + self.term_width * place, name) for place, name in enumerate(self.story.episode.scorer.terms)]
        for x, name in [(MARGIN, "bidder"), (BID, "bid"), *terms, (SCORE, "score"), (PROFIT, "profit so far")]:
            self.write(x, TOP - 14, name, 13, MUTED, right=x >= SCORE, room=self.term_width - 8)
        self.pen.line((MARGIN, TOP, PROFIT, TOP), MUTED)

    def draw_bidder(self, top: int, seat: int, score: Score | None) -> None:
        standing, middle = self.task.bidders[seat], top + ROW // 2
        if self.task.award and self.task.award.seat == seat:
            self.pen.rectangle((MARGIN - 8, top + 1, PROFIT + 8, top + ROW), WON)
        self.pen.line((MARGIN, top + ROW, PROFIT, top + ROW), RULE)
        self.write(MARGIN, middle, self.story.names[seat], 16, room=BID - MARGIN - 8)
        self.write(PROFIT, middle, dollars(standing.profit), right=True, room=PROFIT - SCORE - 8)
        if score is None:
            absence = self.task.absences.get(seat)
            waiting = "waiting" if standing.eligible and not self.task.award else "not asked"
            self.write(BID, middle, absence.type if absence else waiting, fill=MUTED)
            return
        self.write(BID, middle - 8, f"{dollars(score.price)} in {days(score.eta_days)}", room=TERMS - BID - 8)
        self.write(BID, middle + 11, f"rank {score.rank}, claims {score.confidence:.0%}", 13, MUTED)
        for place, term in enumerate(score.terms.values()):
            x, length = TERMS + self.term_width * place, (self.term_width - 14) * abs(term) / self.longest
            self.write(x, middle - 7, f"{term / POINT:z.3f}", 13)
            self.pen.rectangle((x, middle + 5, x + length, middle + 12), UP if term > 0 else DOWN)
        self.write(SCORE, middle, f"{score.total / POINT:z.4f}", 16, right=True)


_font = functools.cache(ImageFont.load_default)


@functools.lru_cache(maxsize=1024)
def _lettering(text: str, size: int, room: int) -> Any:
    """A mask of the text, cut to fit. Most of a frame's text is in the next one too."""
    font, text = _font(FINE * size), printable(text[:200])
    while (width := font.getlength(text) / FINE) > room and len(text) > 3:
        text = text[: min(int(len(text) * room / width), len(text) - 1) - 3] + "..."
    mask = Image.new("L", (FINE * int(width + 1), FINE * 2 * size))
    ImageDraw.Draw(mask).text((0, FINE * size), text, 255, font, anchor="lm")
    return mask.reduce(FINE)


def _phase(task: TaskStory) -> str:
    if task.award is not None:
        return "Settled"
    scored = [each.number for each in task.rounds if each.scores]
    return "Announced" if not scored else f"After round {scored[-1]}" if scored[-1] else "Opening bids"


def _outcome(story: Story, task: TaskStory) -> Iterator[str]:
    if task.award is not None and not task.jobs:
        yield f"No award: {count(task.award.valid_bids, 'valid bid')}."
    for job in task.jobs:
        assert job.delivery and job.payout
        verdict = "passes" if not job.dispute else "passes on the redo" if job.dispute.redo_passed else "fails twice"
        verdict = "fails" if job.dispute and job.dispute.redone is False else verdict
        late = f", {days(job.delivery.late_days)} late" * bool(job.delivery.late_days)
        gets = f"{'wins' if job is task.jobs[0] else 'takes over'} at {dollars(job.price)}"
        yield f"{story.names[job.seat]} {gets}. The work {verdict}{late}, for a profit of {dollars(job.payout.profit)}."
