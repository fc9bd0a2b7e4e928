from gemmamem import Workspace
from tests.support import git, read


def loads(rig, text):
    request = rig.run("hello").requests[0]
    return text in request.system + "".join(request.texts)


def test_gemini_cli_itself_loads_the_private_file_of_the_repository_that_is_there(rig):
    top = rig.project
    git(top, "remote", "add", "origin", "https://example.com/team/app")
    Workspace(top).add("Port 5055", scope="private")
    assert loads(rig, "Port 5055")
    assert read(rig.home / ".gemini/tmp/.gitignore") == "*\n"

    attic = top.rename(top.with_name("attic"))
    git(top.parent, "init", "-q", top.name)
    Workspace(top, on_warning=print).memories()
    assert not loads(rig, "Port 5055")

    rig.project = attic
    Workspace(attic, on_warning=print).memories()
    assert loads(rig, "Port 5055")
