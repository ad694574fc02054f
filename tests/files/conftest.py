import json

import pytest

from streambayes.files import read_file
from streambayes.settings import resolve


class Read:
    def __init__(self, batches):
        self.batches = list(batches)
        self.values = [value for lines in self.batches for value in lines.values]
        self.numbers = [number for lines in self.batches for number in lines.numbers]
        self.refused = dict(refusal for lines in self.batches for refusal in lines.refused)

    @property
    def events(self):
        return [json.loads(value) for value in self.values]


@pytest.fixture
def read(tmp_path):
    def write_and_read(name, content, batch_size=100, **settings):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return Read(read_file(str(tmp_path / name), resolve(settings), batch_size, None))

    return write_and_read
