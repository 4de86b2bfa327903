from .bank import KINDS as KINDS
from .bank import SKILLS as SKILLS
from .bank import paper as paper
from .bank import question as question
