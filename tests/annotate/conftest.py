from contextlib import ExitStack
from threading import Thread

import pytest
import uvicorn
from driving import STOPPED_CLOCK, settle

from coref_qa.annotate.server import listen, make_app


@pytest.fixture
def visit(browser):
    """Opens a new tab on a project, and afterwards checks that no script raised."""
    errors, addresses = [], {}
    with ExitStack() as stack:
        context = stack.enter_context(browser.new_context(viewport={"width": 1100, "height": 800}))
        context.add_init_script(STOPPED_CLOCK)
        context.on("weberror", lambda error: errors.append(error.error))

        def visit(project, mode="pair"):
            if project not in addresses:
                listener = stack.enter_context(listen(0))
                server = uvicorn.Server(uvicorn.Config(make_app(project), log_level="warning", ws="none"))
                (thread := Thread(target=server.run, args=[[listener]])).start()
                stack.callback(thread.join)
                stack.callback(setattr, server, "should_exit", True)
                addresses[project] = f"http://127.0.0.1:{listener.getsockname()[1]}/"
            page = context.new_page()
            page.goto(f"{addresses[project]}#{mode}")
            settle(page)
            return page

        yield visit
    assert not errors
