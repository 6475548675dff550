import bot
import pytest

from pytest_cricket import Passage, Reply


@pytest.fixture(scope="session")
def cricket_model():
    bot.index()

    def ask(prompt):
        state = bot.graph.invoke({"question": prompt.question, "history": prompt.history, "inputs": prompt.inputs})
        sources = [Passage(**passage) for passage in state["sources"]]
        return Reply(state["answer"], sources=sources, data=state.get("ticket"), tool_calls=state["tool_calls"])

    return ask
