"""What several of these test files share."""

import json

from tests.support import write


def chat(*typed):
    messages = [
        {"role": r, "content": c} for t in typed for r, c in (("user", t), ("assistant", "Ok."))
    ]
    return write("chat.json", json.dumps(messages))
