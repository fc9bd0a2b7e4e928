from gemmamem import Workspace
from gemmamem.history.queries import authors
from gemmamem.project.project import Project


def test_the_author_is_who_wrote_the_wording_and_not_who_moved_pinned_or_brought_it_back(space):
    tea, port = (r.memory.id for r in Workspace(actor="agent:a").add_many(["Tea", "Port 80"]))
    space.edit(tea, pin=True)
    space.move(tea, scope="private")
    space.remove(tea)
    space.undo()
    port = space.edit(port, "Port 90").id
    found = authors(Project(space.path, print))
    assert (found[tea], found[port]) == ("agent:a", "python")
