"""An episode as one conversation, which gives the rules once and then only what is new."""

from bidarena.base.text import encodable
from bidarena.envs.view import View
from bidarena.policies.llm.history import History
from bidarena.policies.llm.prompt import Prompter, answer_lines
from bidarena.policies.llm.reply import Form

Messages = list[dict[str, str]]
_HOW_IT_GOES = (
    "Later messages give only what is new: a figure that is not repeated has not changed. Each ends with the limits of"
    " the terms that your bid must have."
)


def as_messages(prompt: str | Messages) -> Messages:
    return [{"role": "user", "content": prompt}] if isinstance(prompt, str) else prompt


class Chat:
    """Messages are only ever added, so that a server can cache them and a trainer can take them as one sequence."""

    def __init__(self, prompter: Prompter, history: History) -> None:
        self._prompter, self._history = prompter, history
        self.messages: Messages = []
        self.preface = ""  # of the next message
        self._task = 0  # the number of the last task that it was asked about, from 1
        self._figures: dict[str, str] = {}  # as the last decision had them
        self._total: list[str] = []
        self._explained: set[str] = set()

    def prompt(self, view: View, form: Form) -> str:
        """The message that asks for the next decision."""
        facts, answer = self._prompter.facts(view), answer_lines(view, form)
        if self.messages:
            lines = [self.preface, *self._news(), self._prompter.announcement(view, view.task + 1 != self._task)]
            for name, fact in facts.items():
                if fact.figure != self._figures.get(name):
                    lines.append(fact.figure if name in self._explained else str(fact))
            limits = form.limits()  # always, since they say which terms the bid has
            lines += [line for line in answer if line in limits or line not in self._explained]
            text = "\n".join(filter(None, lines))
        else:
            text = f"{self._prompter.prompt(view, self._history, form)}\n{_HOW_IT_GOES}"
        self.preface, self._task, self._total = "", view.task + 1, self._history.total()
        self._figures = {name: fact.figure for name, fact in facts.items()}
        self._explained.update(facts, answer)
        return text

    def add(self, prompt: str, reply: str) -> None:
        """Servers refuse an empty message, and half of a surrogate pair."""
        content = encodable(reply) if reply.strip() else "(no reply)"
        self.messages += [*as_messages(prompt), {"role": "assistant", "content": content}]

    def _news(self) -> list[str]:
        ended = [task for task in self._history.tasks if task.number >= self._task]
        total = self._history.total()
        return [*(task.describe(brief=task.number == self._task) for task in ended), *total * (total != self._total)]
