"""Stands in for metricq-manager, with its metadata in memory and no configuration."""

import json
import re
import secrets
import threading
from contextlib import contextmanager
from typing import Any, Iterator, Optional

import pika

Json = dict[str, Any]
DATA = "metricq.data"


class Manager:
    """Each function of MetricQ's protocol is a method, with _ for the dot in its name."""

    def __init__(self, url: str) -> None:
        self.connection = pika.BlockingConnection(pika.URLParameters(url))
        self.metadata: Json = {}
        self.data_address = "vhost:/"
        self.requests: list[tuple[str, Json]] = []
        self.channel = self.connection.channel()
        for name, kind in [("management", "topic"), ("broadcast", "fanout"), ("data", "topic")]:
            self.channel.exchange_declare(f"metricq.{name}", kind, durable=True)
        self.channel.queue_declare("management", auto_delete=True)
        self.channel.queue_bind("management", "metricq.management", "#")
        self.channel.basic_consume("management", self.answer, auto_ack=True)

    def answer(self, channel: Any, _: Any, properties: Any, body: bytes) -> None:
        request = json.loads(body)
        self.requests = [*self.requests[-99:], (properties.app_id, request)]
        # The broker closes a channel on which something fails.
        work = self.connection.channel()
        try:
            function = getattr(self, request["function"].replace(".", "_"))
            reply = function(work, properties.app_id, request)
            work.close()
        except (AttributeError, KeyError, re.error, pika.exceptions.ChannelClosed) as error:
            reply = {"error": str(error)}
        if reply is not None:
            answer = pika.BasicProperties(
                correlation_id=properties.correlation_id, app_id="manager"
            )
            channel.basic_publish("", properties.reply_to, json.dumps(reply), answer)

    def get_metrics(self, work: Any, token: str, request: Json) -> Optional[Json]:
        selector = request["selector"]
        found = {
            name: metadata
            for name, metadata in self.metadata.items()
            if (re.search(selector, name) if isinstance(selector, str) else name in selector)
        }
        return {"metrics": found if request.get("format") == "object" else list(found)}

    def sink_subscribe(self, work: Any, token: str, request: Json) -> Optional[Json]:
        queue = f"{token}-{secrets.token_hex(16)}-data"
        expiry = {"x-expires": int(1000 * request.get("expires", 600))}
        work.queue_declare(queue, auto_delete=True, arguments=expiry)
        for metric in request["metrics"]:
            work.queue_bind(queue, DATA, metric)
        return {"dataServerAddress": self.data_address, "dataQueue": queue}

    def sink_unsubscribe(self, work: Any, token: str, request: Json) -> Optional[Json]:
        queue = request["dataQueue"]
        work.queue_declare(queue, passive=True)
        for metric in request["metrics"]:
            work.queue_unbind(queue, DATA, metric)
        work.basic_publish("", queue, b"", pika.BasicProperties(type="end"))
        return {"dataServerAddress": self.data_address, "dataQueue": queue}

    def sink_release(self, work: Any, token: str, request: Json) -> Optional[Json]:
        return {}

    def source_register(self, work: Any, token: str, request: Json) -> Optional[Json]:
        return {"dataServerAddress": "vhost:/", "dataExchange": DATA, "config": {}}

    def source_declare_metrics(self, work: Any, token: str, request: Json) -> Optional[Json]:
        for name, metadata in request["metrics"].items():
            self.metadata[name] = {**metadata, "source": token}
        return {}


@contextmanager
def start(url: str) -> Iterator[Manager]:
    manager = Manager(url)
    thread = threading.Thread(target=manager.channel.start_consuming)
    thread.start()
    try:
        yield manager
    finally:
        manager.connection.add_callback_threadsafe(manager.channel.stop_consuming)
        thread.join()
        manager.connection.close()
