"""Our own logger, so that quieting lm-eval never hides what we have to say.

Python prints its warnings to standard error unless the program has set up logging in another way.
"""

import logging

logger = logging.getLogger("hardmath_lm_eval")
