from gemmamem.project.project import Project
from gemmamem.stores import access


def test_a_users_doubts_are_their_own_and_are_erased_with_them(store, space, model, repo):
    for user in ("ana", "bo"):
        space.add_many(["I live in Lyon", "I drive a Volvo"], user=user)
    space.extract([{"role": "user", "content": "Forget about Lyon. Forget my Volvo."}], user="ana")
    lyon, volvo = space.doubts(user="ana")
    assert space.doubts(user="bo") == space.doubts() == []
    space.settle(lyon.memory.id, "keep", user="ana")
    assert space.doubts(user="ana") == [volvo]
    chats = access.user_store(Project(repo, print, "test"), "ana").chats
    assert len(chats.read("doubts-1")) == 1
    assert space.clear(user="ana").remaining == []
    assert chats.read("doubts-1") == {}
