"""A local Redis or Valkey server."""

import shutil
import tempfile
from pathlib import Path
from typing import Literal, Self

from streambayes.local.ports import HOST, free_port
from streambayes.local.process import Process
from streambayes.local.programs import find_program


class LocalRedis(Process):
    """Serves inside a `with` block, and leaves nothing behind. It saves to `folder` only when told to.

    `arguments` are those of redis-server, and beat the defaults: `LocalRedis("--appendonly", "yes")`.
    """

    def __init__(
        self,
        *arguments: str,
        program: Literal["redis-server", "valkey-server"] = "redis-server",
        port: int | None = None,
    ) -> None:
        self.port = port or free_port()
        self.url = f"redis://{HOST}:{self.port}/0"
        command = [str(find_program(program)), "redis.conf", *arguments]
        ready_text = "Sentinel ID is" if "--sentinel" in arguments else "Ready to accept connections"
        super().__init__(program, command, Path(tempfile.mkdtemp(prefix="streambayes-redis-")), ready_text)

    def __enter__(self) -> Self:
        try:
            (self.folder / "redis.conf").write_text(f'bind {HOST}\nport {self.port}\nsave ""\n')
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *error: object) -> None:
        self.kill()
        shutil.rmtree(self.folder)
