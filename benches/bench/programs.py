"""Our own programs and the pinned peers, each built or installed when a row first asks for it."""

import json
import shutil
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

from .failure import require

CHECKOUT = Path(__file__).resolve().parents[2]


@dataclass(frozen=True)
class Peer:
    registry: Literal["crates", "npm", "pypi"]
    name: str
    version: str
    command: str | None = None
    """Default: its name."""

    def __str__(self) -> str:
        return f"{self.name} {self.version}"


ADD_MCP = Peer("npm", "add-mcp", "2.4.0")
AGNIX = Peer("pypi", "agnix", "0.59.3")
EVERYTHING = Peer("npm", "@modelcontextprotocol/server-everything", "2026.8.31", "mcp-server-everything")
KASETTO = Peer("crates", "kasetto", "3.12.0")
MCP_DOCTOR = Peer("crates", "mcp-doctor", "0.4.2")
MCP_REMOTE = Peer("npm", "mcp-remote", "0.18.3")
MCPORTER = Peer("npm", "mcporter", "0.12.3")
NODE = Peer("npm", "node", "26.15.1")


@dataclass(frozen=True)
class Programs:
    peers_folder: Path
    given_trueup: Path | None
    given_mock: Path | None

    def trueup(self) -> str:
        return str(self.given_trueup or _build("--bin", "trueup"))

    def mock(self) -> str:
        return str(self.given_mock or _build("--example", "mock_server"))

    def peer(self, peer: Peer) -> list[str]:
        """The start of a command line that runs the peer."""
        interpreter = [self._installed(NODE)] if peer.registry == "npm" else []
        return [*interpreter, self._installed(peer)]

    def _installed(self, peer: Peer) -> str:
        folder = self.peers_folder / f"{peer.name}-{peer.version}"
        program = folder / ("node_modules/.bin" if peer.registry == "npm" else "bin") / (peer.command or peer.name)
        if not program.exists():
            print(f"installing {peer}", file=sys.stderr)
            _install(peer, folder)
        return str(program.resolve())


def system_program(name: str) -> str:
    path = shutil.which(name)
    require(path, f"`{name}` is not on the PATH: install it")
    return str(path)


def _install(peer: Peer, folder: Path) -> None:
    match peer.registry:
        case "crates":
            _call("cargo", "install", "--locked", "--root", str(folder), f"{peer.name}@{peer.version}")
        case "npm":
            quiet = ["--no-audit", "--no-fund", "--no-package-lock"]
            _call("npm", "install", *quiet, "--prefix", str(folder), f"{peer.name}@{peer.version}")
        case "pypi":
            _call(sys.executable, "-m", "venv", str(folder))
            _call(str(folder / "bin/pip"), "install", f"{peer.name}=={peer.version}")


@cache
def _build(kind: str, name: str) -> Path:
    """Builds in release mode. Cargo says where the result is, since its target folder can be moved."""
    output = _call("cargo", "build", "--release", "--message-format=json-render-diagnostics", kind, name)
    executables = {
        Path(path).name: path for line in output.splitlines() if (path := json.loads(line).get("executable"))
    }
    return Path(executables[name])


def _call(program: str, *args: str) -> str:
    done = subprocess.run(
        [system_program(program), *args], cwd=CHECKOUT, stdout=subprocess.PIPE, text=True, check=False
    )
    require(done.returncode == 0, f"`{program} {' '.join(args)}` exited with {done.returncode}")
    return done.stdout
