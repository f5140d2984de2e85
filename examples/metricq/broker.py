"""A RabbitMQ of one's own: on loopback, with free ports and its own folder."""

import os
import secrets
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterator

# The one on the PATH insists on being root or the user rabbitmq.
SERVER = Path("/usr/lib/rabbitmq/bin/rabbitmq-server")
PATIENCE_S = 120


@dataclass
class Broker:
    port: int
    secure_port: int
    password: str
    certificate: Path  # for the name localhost, and its own authority

    @property
    def url(self) -> str:
        return f"amqp://stand:{self.password}@127.0.0.1:{self.port}/"


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        held = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        ports = [server.getsockname()[1] for server in held]
    return ports


@contextmanager
def running(
    command: list[str], variables: dict[str, str], **options: Any
) -> Iterator["subprocess.Popen[str]"]:
    process = subprocess.Popen(command, env={**os.environ, **variables}, text=True, **options)
    try:
        yield process
    finally:
        process.terminate()
        process.communicate()


def configure(folder: Path, broker: Broker) -> None:
    key = folder / "key.pem"
    request = (
        "req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost"
    )
    files = ["-keyout", str(key), "-out", str(broker.certificate)]
    subprocess.run(["openssl", *request.split(), *files], check=True, capture_output=True)
    settings = {
        "listeners.tcp.1": f"127.0.0.1:{broker.port}",
        "listeners.ssl.1": f"127.0.0.1:{broker.secure_port}",
        "ssl_options.certfile": broker.certificate,
        "ssl_options.keyfile": key,
        "ssl_options.verify": "verify_none",
        "default_user": "stand",
        "default_pass": broker.password,
    }
    (folder / "rabbitmq.conf").write_text("".join(f"{k} = {v}\n" for k, v in settings.items()))
    (folder / "plugins").write_text("[].\n")


@contextmanager
def start(folder: Path) -> Iterator[Broker]:
    port, secure_port, names_port, nodes_port = free_ports(4)
    broker = Broker(port, secure_port, "p" + secrets.token_hex(8), folder / "certificate.pem")
    configure(folder, broker)
    # Erlang's idle threads would spin, and take a core from the program under test.
    erlang = "+sbwt none +sbwtdcpu none +sbwtdio none -start_epmd false"
    erlang += " -kernel inet_dist_use_interface {127,0,0,1}"
    variables = {
        "HOME": str(folder),
        "ERL_EPMD_ADDRESS": "127.0.0.1",
        "ERL_EPMD_PORT": str(names_port),
        "RABBITMQ_NODENAME": "stand@localhost",
        "RABBITMQ_DIST_PORT": str(nodes_port),
        "RABBITMQ_CONF_ENV_FILE": str(folder / "none"),
        "RABBITMQ_CONFIG_FILE": str(folder / "rabbitmq.conf"),
        "RABBITMQ_ENABLED_PLUGINS_FILE": str(folder / "plugins"),
        "RABBITMQ_MNESIA_BASE": str(folder / "data"),
        "RABBITMQ_LOG_BASE": str(folder / "log"),
        "RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS": erlang,
    }
    with ExitStack() as stack:
        log = stack.enter_context(open(folder / "output", "w"))
        stack.enter_context(running(["epmd"], variables, stdout=log, stderr=log))
        server = stack.enter_context(
            running([str(SERVER)], variables, stdout=log, stderr=log, cwd=folder)
        )
        deadline = time.monotonic() + PATIENCE_S
        while "Starting broker... completed" not in (folder / "output").read_text():
            if server.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"RabbitMQ did not start: {(folder / 'output').read_text()}")
            time.sleep(0.1)
        yield broker
