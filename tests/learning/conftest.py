import pytest

from engine.records.events import Briefed
from tests.llama import gguf as gguf
from tests.workbench.conftest import bench as bench


@pytest.fixture
async def desk(rig):
    """A rig on which every answer is held."""
    made = rig(review="always")

    async def held(task, answer="An answer.", workspace=made.workspace, **options):
        made.model.steps += answer if isinstance(answer, list) else [answer]
        return await made.engine.run(task, workspace, **options)

    async def briefing(task, **options):
        return made.events(await held(task, **options), Briefed)[-1]

    async def reject(task, reason, answer="An answer.", **options):
        return made.reviews.reject((await held(task, answer)).id, reason, **options)

    made.held, made.briefing, made.reject = held, briefing, reject
    made.cases = made.ledger.cases.of(str(made.workspace))
    return made
