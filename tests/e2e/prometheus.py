"""A Prometheus that scrapes one agent. Debian's build has no Kubernetes discovery, so it is told the address."""

import json
import urllib.parse
from pathlib import Path

from support.processes import Server
from support.series import Sample, Series, fetch

ADDRESS = "127.0.0.1:9090"


class Prometheus:
    def __init__(self, directory: Path) -> None:
        self._targets = directory / "targets.json"
        self._instance = ""
        job = {"job_name": "cpulens", "honor_labels": True, "scrape_interval": "5s",
               "file_sd_configs": [{"files": [str(self._targets)], "refresh_interval": "5s"}]}
        config = directory / "prometheus.yml"
        config.write_text(json.dumps({"scrape_configs": [job]}))
        server = Server(directory / "prometheus.log", "prometheus", f"--config.file={config}",
                        f"--storage.tsdb.path={directory}/tsdb", f"--web.listen-address={ADDRESS}")
        server.wait_until(lambda: fetch(f"http://{ADDRESS}/-/ready"), 120)

    def scrape(self, address: str, instance: str) -> None:
        self._instance = instance
        self._targets.write_text(json.dumps([{"targets": [address], "labels": {"instance": instance}}]))

    def series(self) -> Series:
        """The current samples, without those left by an earlier agent."""
        query = urllib.parse.urlencode({"query": f'{{instance="{self._instance}"}}'})
        rows = json.loads(fetch(f"http://{ADDRESS}/api/v1/query?{query}"))["data"]["result"]
        return Series([Sample(row["metric"].pop("__name__"), row["metric"], float(row["value"][1])) for row in rows])
