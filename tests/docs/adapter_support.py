"""Write the plugins of docs/adapters.md to files."""

from tests.docs.test_plugin_guide import GUIDE, find_code_blocks


def write_adapter(directory, file_name):
    [source] = [
        block for block in find_code_blocks(GUIDE, "python") if block.startswith(f"# {file_name}\n")
    ]
    path = directory / file_name
    path.write_text(source, "utf-8")
    return path
