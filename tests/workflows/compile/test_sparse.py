def test_a_sparse_checkout_without_the_vault_loses_no_rule(box):
    box.recall("remember", "Mind the fern")
    box.write("web/a.txt", "")
    box.commit()
    block = box.read("AGENTS.md")
    box.git("sparse-checkout", "set", "web")
    for command, code in (("compile", 65), ("remember Mind the yew", 65), ("check", 1)):
        said = box.recall(*command.split(), code=code)
        assert "git sparse-checkout add .recall" in said.out + said.err
        assert box.read("AGENTS.md") == block
    box.recall("check", "--staged")
    box.git("sparse-checkout", "add", ".recall")
    box.recall("remember", "Mind the yew")
    assert "Mind the fern" in box.read("AGENTS.md")
