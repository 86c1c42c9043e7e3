import pytest

from parrotwatch import ParrotwatchError
from parrotwatch.storage.manifest import list_files, read_groups


@pytest.mark.parametrize(
    "text",
    [
        "path,group\nart/a b.png,x\n",
        "\ufeffGroup;Path\r\nx;art\\a b.png\r\n;\r\n",
        'My pictures\n\npath\tnote\tgroup\n"./art/a b.png"\t\t x \n',
    ],
)
def test_groups_are_read_as_spreadsheets_save_them(tmp_path, text):
    (tmp_path / "art").mkdir()
    (tmp_path / "Manifest.CSV").write_bytes(text.encode())
    assert read_groups(tmp_path / "art") == {"a b.png": "x"}


def test_a_manifest_without_its_columns_is_an_error(tmp_path):
    (tmp_path / "manifest.csv").write_text("file,prompt\na,b\n")
    with pytest.raises(ParrotwatchError, match=r"manifest.csv has no header"):
        read_groups(tmp_path)


def test_only_changed_files_are_opened_again_and_a_looping_link_is_entered_once(tmp_path):
    (folder := tmp_path / "corpus").mkdir()
    (folder / "loop").symlink_to(folder)
    for name in ("a", "b", ".hidden"):
        (folder / name).write_text(name)
    before, opened = list_files(folder, lambda path: True, tmp_path / "memo"), []
    (folder / "b").write_text("changed")
    after = list_files(folder, lambda path: opened.append(path.name) or True, tmp_path / "memo")
    assert (opened, [each.path for each in after]) == (["b"], ["a", "b"])
    assert (after[0].key == before[0].key, after[1].key == before[1].key) == (True, False)
