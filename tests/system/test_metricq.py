"""libmetricq_plugin.so, against a real RabbitMQ with a stand-in manager and a simulated meter."""

import csv
import io
import os
import re
import select
import socket
import struct
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
import scorep
from harness import BUILD, LIBRARIES, MPICH, OPENMPI, WATTPATH, report, run
from timing import comparing_times

pika = pytest.importorskip("pika")
import broker  # noqa: E402
import manager  # noqa: E402
from stand import PLUGIN, Meter, metering  # noqa: E402

pytestmark = pytest.mark.skipif(
    not (broker.SERVER.exists() and (LIBRARIES / "libmetricq_plugin.so").exists()),
    reason="needs rabbitmq-server, and a build with the MetricQ plugin",
)
QUICK_SYNC = {"SYNC_EXPONENT": 9, "SYNC_TOLERANCE": "0.5 s", "SYNC_SAMPLING": "20\u03bcs"}
SLOW = {"rate": 100, "unit": "W", "scope": "point"}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with broker.start(tmp_path_factory.mktemp("broker")) as started:
        yield started


@pytest.fixture
def office(server):
    with manager.start(server.url) as started:
        yield started


def variables(server, metrics, **settings):
    settings = {"SERVER": server.url, "TIMEOUT": "5 minutes", **settings}
    named = {f"{PLUGIN}_{name}": value for name, value in settings.items()}
    return {"SCOREP_METRIC_PLUGINS": "metricq_plugin", PLUGIN: metrics, **named}


def measure(server, metrics, options=(), env=None, prefix=(), **settings):
    """Gives the plugin's messages, and the report. Neither may hold the password."""
    tool = [*prefix, WATTPATH, "run", "-o", "out", *options]
    env = {**variables(server, metrics, **settings), **(env or {})}
    process = MPICH.run(1, *tool, MPICH.compile("burner.c"), env=env)
    stored = b"".join(file.read_bytes() for file in Path("out").iterdir())
    assert server.password not in process.stderr and server.password.encode() not in stored
    return re.findall("^wattpath: (.*)", process.stderr, re.M), report("out")


def samples(measured):
    return {metric["name"]: metric["samples"] for metric in measured["metrics"]}


def varint(number):
    return bytes([number & 127 | 128]) + varint(number >> 7) if number > 127 else bytes([number])


def chunk(*values):
    """From now on, a microsecond apart."""
    steps = varint(time.time_ns()) + varint(1000) * (len(values) - 1)
    fields = [(b"\x0a", steps), (b"\x12", struct.pack(f"<{len(values)}d", *values))]
    return b"".join(tag + varint(len(body)) + body for tag, body in fields)


@contextmanager
def publishing(server, *messages):
    """Once the program runs, publishes each pair of a metric and a body, or a list of values."""

    def publish():
        with pika.BlockingConnection(pika.URLParameters(server.url)) as connection:
            channel = connection.channel()
            while not Path("running").exists() and not over.wait(0.01):
                pass
            for metric, body in messages:
                time.sleep(0.002)
                channel.basic_publish(
                    manager.DATA, metric, body if isinstance(body, bytes) else chunk(*body)
                )

    over = threading.Event()
    thread = threading.Thread(target=publish)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()


def offset_in(message):
    """None if a pattern of load was not found: stalls move its edges in time."""
    assert re.search("synchronised.*confidence", message), message
    found = re.search(r"is synchronised: offset (\S+) s, drift \S+ ppm; confid", message)
    with comparing_times():
        assert found, message
    return float(found[1]) if found else None


def rise_in_trace(rows, near_s):
    """When the power rose, by the share of high samples within 30 ms of that time."""
    nearby = [
        row for row in rows if row["name"] == "power" and abs(float(row["end_s"]) - near_s) < 0.03
    ]
    return near_s + 0.03 - 0.06 * sum(float(row["value"]) > 125 for row in nearby) / len(nearby)


@pytest.mark.parametrize(
    "meter, settings",
    [(Meter("burner", offset=-1.9), {}), (Meter("burner", offset=0.4, gaps=0.05), QUICK_SYNC)],
    ids=["default settings", "gaps"],
)
def test_the_meters_clock_is_found_within_a_quantum(server, office, meter, settings):
    with metering(BUILD, server.url, "power", meter) as since:
        options = ["--trace", "--energy-metric", "power"]
        (message,), measured = measure(server, "power", options, **settings)
    print(message)
    begun = Path("running").stat().st_mtime
    offset = offset_in(message)
    with comparing_times():
        assert offset == pytest.approx(meter.offset + 1e-4 * (begun - since - 2), abs=0.001)
        assert measured["run"]["seconds"] == pytest.approx(1.2, abs=0.1)
    if meter.gaps or offset is None:
        return
    rows = list(csv.DictReader(io.StringIO(run(WATTPATH, "export", "--csv", "-", "out").stdout)))
    barrier_s = next(float(row["begin_s"]) for row in rows if row["name"] == "MPI_Barrier")
    print(f"the rise is {1000 * (rise_in_trace(rows, barrier_s) - barrier_s):.3f} ms late")
    assert measured["energy"]["measured"] and not measured["energy"]["at_least"]
    with comparing_times():
        assert rise_in_trace(rows, barrier_s) == pytest.approx(barrier_s, abs=0.001)
        assert measured["energy"]["joules"] == pytest.approx(
            100 * measured["run"]["seconds"] + 20, rel=0.02
        )


def test_each_source_has_its_own_clock_and_noise_is_not_applied(server, office):
    meters = {"a.ahead": Meter("burner", 20000, 0.3), "a.deaf": Meter("nobody", 20000, 0.3)}
    cpu = ["taskset", "-c", max(os.sched_getaffinity(0))]
    with metering(BUILD, server.url, "a.ahead", meters["a.ahead"]):
        with metering(BUILD, server.url, "a.deaf", meters["a.deaf"]):
            settings = {"AVERAGE": 8, "CORRELATION_FILE": "lags-", **QUICK_SYNC}
            Path("lags-0").write_text("mine")
            (ahead, deaf), measured = measure(server, "a.*", prefix=cpu, **settings)
    offset = offset_in(ahead)
    assert "a.deaf is not synch" in deaf
    assert Path("lags-0").read_text() == "mine"
    values = list(map(float, Path("lags-1").read_text().split()))
    with comparing_times():
        assert offset == pytest.approx(0.3, abs=0.001)
        assert samples(measured)["a.ahead"] == pytest.approx(20000 / 8 * 1.2, rel=0.05)
        assert 20e-6 * (len(values) - values.index(max(values))) == pytest.approx(0.3, abs=0.002)


def test_a_fast_metric_without_samples(server, office):
    office.metadata["mute"] = {"rate": 5000}
    (message,), _ = measure(server, "mute", SYNC_EXPONENT=5, SYNC_TOLERANCE="50ms")
    assert "mute has no sample" in message


def test_the_time_of_the_patterns_is_said_to_be_wattpaths_own(server, office):
    office.metadata["mute"] = {"rate": 5000}
    _, measured = measure(server, "mute", **QUICK_SYNC)
    [said] = re.findall(r"plugins took (\S+) s .* wattpath's own", " ".join(measured["notes"]))
    patterns_s = 2 * (0.511 + 2 * 0.5)
    unprofiled_s = measured["run"]["whole_seconds"] - measured["run"]["seconds"]
    assert patterns_s - 0.05 <= float(said) <= unprofiled_s + 0.05


def test_names_wildcards_and_odd_metadata(server, office):
    odd = {"rate": None, "unit": 3, "description": [], "scope": "sometimes"}
    office.metadata = {"a+b.1": SLOW, "a+b.10": odd, "a+b.2": None, "aab.3": SLOW, "_design/x": {}}
    with publishing(server, ("a+b.1", [1, 2]), ("a+b.10", [3]), ("a+b.2", [4, 5, float("nan")])):
        messages, measured = measure(
            server, " a+b.1 , a+b.*,absent,*x,", TOKEN="sink-mine", TIMEOUT="1.5 days"
        )
    assert list(samples(measured).items()) == [("a+b.1", 2), ("a+b.2", 2), ("a+b.10", 1)]
    assert messages == [f"metricq_plugin: no metric matches '{name}'" for name in ("absent", "*x")]
    assert all(re.fullmatch(r"sink-mine\.[0-9a-f]{32}", token) for token, _ in office.requests)
    subscribe, unsubscribe, release = (request for _, request in office.requests[4:])
    assert (subscribe["expires"], release["function"]) == (129600, "sink.release")
    assert unsubscribe["metrics"] == subscribe["metrics"] == list(samples(measured))


def test_the_last_chunk_of_a_slow_source_is_awaited(server, office):
    with metering(BUILD, server.url, "power", Meter("burner", rate=900, offset=0)):
        messages, measured = measure(server, "power", AVERAGE=8)
    assert not messages
    with comparing_times():
        assert samples(measured)["power"] == pytest.approx(900 * measured["run"]["seconds"], abs=20)


def test_only_rank_0_asks_the_server(server, office):
    office.metadata["power"] = SLOW
    with publishing(server, ("power", [1])):
        _, measured = MPICH.profile(
            3, "out", MPICH.compile("burner.c"), env=variables(server, "power")
        )
    assert samples(measured) == {"power": 1} and len(office.requests) == 4


@pytest.mark.parametrize(
    "host, trusted, complaint",
    [
        ("localhost", True, None),
        ("localhost", False, "not trusted"),
        ("127.0.0.1", True, "another host name"),
    ],
)
def test_tls(server, office, host, trusted, complaint):
    office.metadata["power"] = SLOW
    url = f"amqps://stand:{server.password}@{host}:{server.secure_port}"
    env = {"SSL_CERT_FILE": server.certificate} if trusted else {}
    with publishing(server, ("power", [1])):
        messages, measured = measure(server, "power", env=env, SERVER=url)
    assert [complaint in message for message in messages] == [True] * bool(complaint)
    assert samples(measured) == ({} if complaint else {"power": 1})


@pytest.mark.parametrize(
    "url, complaint",
    [
        ("amqp://stand:{password}@127.0.0.1:{closed}", "cannot be reached"),
        ("amqp://stand:{password}@127.0.0.1:{silent}", "gave no answer in 1 s"),
        ("amqps://stand:{password}@127.0.0.1:{silent}", "gave no answer in 1 s"),
        ("amqp://stand:{password}x@127.0.0.1:{port}", "ACCESS_REFUSED"),
        ("amqp://stand:{password}@127.0.0.1:{port}/nowhere", "vhost nowhere not found"),
        ("amqp://stand:{password}/@127.0.0.1:{port}", "expected amqp[s]://"),
        ("", "_SERVER: it is not set"),
    ],
)
def test_a_server_that_fails_costs_one_message(server, office, url, complaint):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        ports = {
            "port": server.port,
            "closed": broker.free_ports(1)[0],
            "silent": silent.getsockname()[1],
        }
        (message,), measured = measure(
            server, "a,b,c", SERVER=url.format(password=server.password, **ports), PATIENCE=1
        )
    assert complaint in message and measured["run"]["complete"]


@pytest.mark.parametrize(
    "function, reply, complaint",
    [
        ("get_metrics", None, "(its manager) gave no answer in 1 s"),
        ("sink_subscribe", {"error": "no room"}, "the manager says: no room"),
        ("sink_subscribe", [], "no reply"),
        ("sink_unsubscribe", {"dataServerAddress": "vhost:/"}, "only 1 samples are kept"),
    ],
    ids=["silent", "error", "nonsense", "no end marker"],
)
def test_a_manager_that_fails_costs_one_message(server, office, function, reply, complaint):
    office.metadata["power"] = SLOW
    setattr(office, function, lambda *_: reply)
    with publishing(server, ("power", [1])):
        (message,), measured = measure(server, "power", PATIENCE="1s")
    assert complaint in message and sum(samples(measured).values()) == ("kept" in complaint)


def test_an_expired_queue(server, office):
    office.metadata["power"] = SLOW
    (message,), _ = measure(server, "power", TIMEOUT="100 ms")
    assert "the queue has expired" in message and "_TIMEOUT" in message


def test_malformed_chunks_and_strangers_leave_the_rest(server, office):
    office.metadata["node.#"] = SLOW
    good, bad = ("node.#", [1, 2]), ("node.#", b"\x0a\x7f")
    with publishing(server, good, bad, ("node.other", [9]), ("node.#", b"\x0a\x01\x05"), good):
        (message,), measured = measure(server, "node.#")
    assert "2 malformed chunks" in message and samples(measured) == {"node.#": 4}


def relay(listener, port, limit, is_stalling):
    """Passes on one connection, until `limit` bytes have gone to the client."""
    client, _ = listener.accept()
    with client, socket.create_connection(("127.0.0.1", port)) as far:
        while limit > 0:
            for end in select.select([client, far], [], [])[0]:
                data = end.recv(limit if end is far else 65536)
                (client if end is far else far).sendall(data)
                limit -= len(data) if end is far else 0 if data else limit
        while is_stalling and client.recv(65536):
            pass


@pytest.mark.parametrize("is_stalling, complaint", [(False, "was lost"), (True, "gave no answer")])
def test_a_connection_that_ends_in_the_drain_keeps_what_has_come(
    server, office, is_stalling, complaint
):
    office.metadata["power"] = SLOW
    with socket.create_server(("127.0.0.1", 0)) as listener:
        office.data_address = f"amqp://127.0.0.1:{listener.getsockname()[1]}/"
        threading.Thread(
            target=relay, args=(listener, server.port, 55000, is_stalling), daemon=True
        ).start()
        with publishing(server, *[("power", [7] * 1000)] * 10):
            (message,), measured = measure(server, "power", PATIENCE=1)
    assert complaint in message and "only 5000 samples" in message
    assert samples(measured) == {"power": 5000}


@pytest.mark.parametrize(
    "name, value",
    [
        ("SYNC_EXPONENT", 15),
        ("SYNC_QUANTUM", 0),
        ("SYNC_SAMPLING", "0us"),
        ("SYNC_TOLERANCE", "1,5 s"),
        ("SYNC_TOLERANCE", "1h"),
        ("AVERAGE", -1),
        ("AVERAGE", "many"),
        ("VERBOSE", "loud"),
    ],
)
def test_a_bad_setting_costs_one_warning(server, office, name, value):
    office.metadata["power"] = SLOW
    env = variables(server, "power", **{name: value})
    first, second = re.findall(
        "^wattpath: (.*)", run(WATTPATH, "run", "true", env=env).stderr, re.M
    )
    assert f"ignoring {PLUGIN}_{name[:5]}" in first and "has no sample" in second


def test_in_scorep(server, office):
    program = scorep.build("mpicc.openmpi", "burner.c")
    env = scorep.environment(**variables(server, "power", **QUICK_SYNC), **scorep.TRACING)
    with metering(BUILD, server.url, "power", Meter("program", 10000, 0.25, noise=0)):
        offset = offset_in(OPENMPI.run(1, program, env=env).stderr)
    (values,) = scorep.samples().values()
    with comparing_times():
        assert offset == pytest.approx(0.25, abs=0.001)
        assert len(values) == pytest.approx(12000, rel=0.1)
        assert values.count(150) == pytest.approx(4000, rel=0.15)
