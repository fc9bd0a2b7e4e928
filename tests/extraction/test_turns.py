from tests.extraction.samples import chat


def test_a_chat_sent_again_without_its_start_brings_nothing_back(space, model):
    model.propose("I like tea")
    space.delete(space.extract(chat("hi", "I like tea")).memories[0].id)
    assert space.extract(chat("I like tea", "bye")).memories == []
