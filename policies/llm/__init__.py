"""Language models as bidders and narrators, and the game as text. `openai` loads only when a server is called."""

from bidarena.policies.llm.policy import LLMPolicy, from_record
from bidarena.policies.llm.text_market import TextMarket

__all__ = ["LLMPolicy", "TextMarket", "from_record"]
