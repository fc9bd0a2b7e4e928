import json

from tests.support import read, write


def test_uninstalling_keeps_what_the_user_added_since(cli, repo):
    cli("install", "vscode")
    data = json.loads(read(".vscode/tasks.json"))
    assert data["tasks"][0]["runOptions"] == {"runOn": "folderOpen"}
    data["tasks"].append({"label": "build"})
    write(".vscode/tasks.json", json.dumps(data))
    cli("uninstall", "vscode")
    assert json.loads(read(".vscode/tasks.json"))["tasks"] == [{"label": "build"}]


def test_json_with_comments_is_left_alone_and_the_snippet_is_printed(cli, repo):
    text = '{\n  // mine\n  "tasks": []\n}'
    write(".vscode/tasks.json", text)
    assert '"runOn": "folderOpen"' in cli("install", "vscode", code=1).stderr
    assert "Nothing was installed" in cli("install", "vim", "vscode", code=1).stderr
    assert read(".vscode/tasks.json") == text
    assert "not installed" in cli("uninstall", "vim").stdout
