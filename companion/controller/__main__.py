"""`python -m companion.controller`: the controller as a hook starts it."""

import gc

from companion.transport.lifecycle import claim

# Of several that start at once, all but one end here, before the costly imports.
if held := claim():
    gc.disable()  # importing makes next to no garbage; `serve` turns it on again
    from companion.controller.service import serve

    serve(held, is_resident=False)
