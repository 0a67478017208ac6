# The public names. Editors read this file, and so does `__init__.py`, which loads each name on first use.
from bidarena.base.errors import InputError as InputError
from bidarena.base.errors import PolicyError as PolicyError
from bidarena.envs.adapters.discrete import DiscreteActions as DiscreteActions
from bidarena.envs.adapters.discrete import DiscreteParallelActions as DiscreteParallelActions
from bidarena.envs.batch import BatchMarket as BatchMarket
from bidarena.envs.ledger import LedgerWrapper as LedgerWrapper
from bidarena.envs.lineup import Lineup as Lineup
from bidarena.envs.lineup import Policy as Policy
from bidarena.envs.roles.exchanges import Counteroffer as Counteroffer
from bidarena.envs.roles.exchanges import Delivery as Delivery
from bidarena.envs.roles.exchanges import Job as Job
from bidarena.envs.roles.exchanges import StandingBid as StandingBid
from bidarena.envs.roles.exchanges import Verdict as Verdict
from bidarena.envs.scenario import Scenario as Scenario
from bidarena.envs.scenario import make_scenario as make_scenario
from bidarena.envs.view import Bid as Bid
from bidarena.envs.view import NoBid as NoBid
from bidarena.envs.view import View as View
from bidarena.evaluation.evaluate import evaluate as evaluate
from bidarena.evaluation.routes import routes as routes
from bidarena.evaluation.skills import skills as skills
from bidarena.evaluation.suite import suite as suite
from bidarena.evaluation.sweep import sweep as sweep
from bidarena.evaluation.tournament import tournament as tournament
from bidarena.evaluation.tune import tune as tune
from bidarena.interfaces import env as env
from bidarena.interfaces import parallel_env as parallel_env
from bidarena.interfaces import sb3_vec_env as sb3_vec_env
from bidarena.interfaces import torchrl_env as torchrl_env
from bidarena.playing import play as play
from bidarena.policies.functions.observations import on_observations as on_observations
from bidarena.policies.functions.policy import batched as batched
from bidarena.policies.llm.policy import LLMPolicy as LLMPolicy
from bidarena.policies.llm.roles import LLMMediator as LLMMediator
from bidarena.policies.llm.roles import LLMReferee as LLMReferee
from bidarena.policies.llm.text_market import TextMarket as TextMarket
from bidarena.policies.lookup import make_policy as make_policy
from bidarena.reports.frames import tables as tables
from bidarena.reports.pages.report import report as report
from bidarena.scoring.score import score as score
from bidarena.scoring.scorer import Bids as Bids
from bidarena.training.exploit import exploit as exploit
from bidarena.training.export import from_sb3 as from_sb3
from bidarena.training.train import train as train

ENV_ID: str
__version__: str
