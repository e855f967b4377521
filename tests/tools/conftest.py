import pytest


@pytest.fixture
def put(workspace):
    """Make a file in the real workspace."""

    def put(name, content=""):
        path = workspace / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return put


@pytest.fixture
def call(context):
    """Run a tool as the loop does, and give its text."""

    async def call(tool, **arguments):
        return (await tool.run(context, arguments)).text

    return call


@pytest.fixture
def asked(context):
    """Allows everything, and keeps each request for permission."""
    permissions = []
    context.require = permissions.append
    return permissions
