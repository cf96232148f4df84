"""The kit and the server's polling, against a real Prometheus."""

import json
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlencode
from urllib.request import urlopen

import pytest
from django.core.management import call_command

from procurement.models import Claim
from procurement.services.live import live_month_of
from procurement.services.monitors import monitor_of
from ratings.kit.prometheus import queries
from ratings.kit_file import build_kit
from ratings.models import Upload
from tests.procurement.monitoring.fleet import STEP, at, hours_by_node, pass_time, seconds
from tests.servers import free_port, running, wait_for

pytestmark = pytest.mark.full


@contextmanager
def prometheus(folder, scrapes, settings=None):
    (folder / "scrapes").write_text(f"{scrapes}# EOF\n")
    (folder / "prometheus.yml").write_text(json.dumps(settings or {}))
    backfill = (
        "promtool tsdb create-blocks-from --max-block-duration=500h -q openmetrics scrapes data"
    )
    if scrapes:
        subprocess.run(backfill.split(), cwd=folder, check=True)
    address = f"127.0.0.1:{free_port()}"
    flags = [f"--web.listen-address={address}", "--storage.tsdb.retention.time=100y"]
    flags += ["--config.file=prometheus.yml", "--storage.tsdb.path=data"]
    with running(["prometheus", *flags], cwd=folder, stderr=subprocess.DEVNULL):
        wait_for(lambda: urlopen(f"http://{address}/-/ready").close() is None)
        yield f"http://{address}"


def test_a_month_becomes_a_statement_and_a_claim_with_no_upload(
    transactional_db, live_server, contract, token, fleet, clock, tmp_path, mailoutbox
):
    # A GPU falls off the bus on the 3rd, and its node is drained, dark for repairs, and back.
    fleet.set("n1", "11-03 22:00", "11-04 06:00", gpus=7, xid=79)
    fleet.set("n1", "11-04 06:00", "11-05 13:30", gpus=0)
    fleet.set("n1", "11-03 22:20", "11-05 14:00", state="drained", reason="NHC: GPU count")
    # Another is lost for five hours, and no scheduler notices.
    fleet.set("n2", "11-20 09:00", "11-20 14:00", gpus=7)
    # An exporter is up and lists nothing.
    fleet.set("n3", "11-10 12:00", "11-13 12:00", gpus=0)
    # One Xid stays in the gauge for a week, through a break, and comes again after a restart.
    fleet.set("n4", "11-12 05:00", "11-19 00:00", xid=94)
    fleet.set("n4", "11-25 00:00", "12-01 01:00", xid=94)
    fleet.dark("n1 n2 n3 n4", "11-15 21:00", "11-16 03:00")
    (tmp_path / "kit.pyz").write_bytes(build_kit())
    (tmp_path / "token").write_text(f"{token}\n")

    with prometheus(tmp_path, fleet.scrapes("10-31 23:00", "12-01 01:00")) as address:
        command = [sys.executable, "kit.pyz", "collect", "--token-file", "token"]
        command += ["--server", live_server.url, "--prometheus", address, "--scheduler", "none"]
        # The collector itself does not run from the 11th until the month is over.
        for when in ("11-04 03:00", "11-04 03:00", "11-11 08:10", "12-01 00:20", "12-01 00:35"):
            clock(when)
            done = subprocess.run(
                command, cwd=tmp_path, capture_output=True, text=True, check=False
            )
            assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
            pass_time()
            assert contract.statements.exists() == (when > "12")

    (statement,) = contract.statements.all()
    month = statement.contents
    down, watched = fleet.count("11-01 00:00", "12-01 00:00")
    assert (down, watched) == ({"n1": 40, "n2": 5, "n3": 0, "n4": 0}, 2880 - 72 - 4 * 6)
    assert hours_by_node(month) == pytest.approx(down, abs=0.001)
    assert month.watched_percent == pytest.approx(100 * watched / 2880)
    assert month.contract_percent is None
    assert month.at_most_percent == pytest.approx(100 - 100 * 45 / 2880, abs=1e-4)
    xids = [e.incident.occurred_at for e in month.entries if e.incident.node == "n4"]
    assert xids == [at("11-12 05:00"), at("11-25 00:00")]
    # n1 was up 94.4% of the time and n2 99.3%: 30% and 10% of $11,520.
    (claim,) = Claim.unscoped.all()
    assert (claim.state, claim.amount.amount) == ("draft", Decimal(3456 + 1152))
    assert not Upload.unscoped.exists()
    assert {address for mail in mailoutbox for address in mail.to} == {"procurer@example.invalid"}


def test_polling_reads_amd_and_kubernetes_and_only_the_matching_cluster(contract, clock, tmp_path):
    lines = []
    for step, moment in enumerate(range(seconds("11-01 00:00"), seconds("11-01 06:00"), STEP)):
        for node, cluster in (("n1", "a"), ("n2", "a"), ("n3", "a"), ("n4", "a"), ("x9", "b")):
            # Each pod that takes a GPU gives it a new series.
            gpu = f'hostname="{node}",cluster="{cluster}",pod="job-{step // 7}",gpu_id='
            sick = node in ("n1", "x9") and 12 <= step < 24
            # A board that was swapped has another part number.
            values = {
                f'gpu_health{{{gpu}"{n}",card_model="102-G1-0{n // 7}"}}': int(n != 3 or not sick)
                for n in range(8)
            }
            kube = f'node="{node}",cluster="{cluster}",instance="10.0.0.1:8080"'
            ready = f'kube_node_status_condition{{{kube},condition="Ready",status="true"}}'
            values[ready] = int(not (node == "n2" and 30 <= step < 36))
            values[f"kube_node_spec_unschedulable{{{kube}}}"] = int(
                node == "n2" and 31 <= step < 48
            )
            lines += [f"{name} {value} {moment - 30}\n" for name, value in values.items()]
    clock("11-01 06:00")
    with prometheus(tmp_path, "".join(lines)) as address:
        call_command("monitor", contract.pk, "--prometheus", address, "--match", 'cluster="a"')
    month = live_month_of(monitor_of(contract)).so_far
    assert hours_by_node(month) == {"n1": 1, "n2": 1.5, "n3": 0, "n4": 0}
    assert month.contract_percent == pytest.approx(100 - 100 * 2.5 / 24)


def test_a_failed_scrape_holds_each_last_value_and_no_older_one(tmp_path):
    """Backfilling cannot write the marks that end a series, so these are really scraped."""
    scrapes = []

    def page(stage):
        health = f'gpu_health{{hostname="a1",gpu_id="0",pod="private-{stage}"}} {int(stage > 0)}'
        temperature = 'DCGM_FI_DEV_GPU_TEMP_CELSIUS{hostname="n1",gpu="%d"} 50'
        card = 'hostname="a2",gpu_compute_partition_type="CPX",serial_number="7"'
        lines = [health, *(temperature % gpu for gpu in range(8 - stage))]
        lines += [f'amd_gpu_health{{{card},gpu_id="{part}"}} 1' for part in range(8)]
        unnumbered = 'hostname="a3",gpu_compute_partition_type="DPX"'
        lines += [f'amd_gpu_health{{{unnumbered},gpu_id="{part}"}} 1' for part in range(16)]
        lines += [f'slurm_node_status{{node="n1",status="{("drained", "idle")[stage]}"}} 1']
        lines += [f'kube_node_spec_unschedulable{{node="a1"}} {stage}']
        return "\n".join([*lines, ""]).encode()

    class Exporter(BaseHTTPRequestHandler):
        def do_GET(self):
            scrapes.append(time.time())
            self.send_response(200 if len(scrapes) <= 4 else 500)
            self.end_headers()
            self.wfile.write(page(int(len(scrapes) > 2)))

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Exporter) as exporter:
        threading.Thread(target=exporter.serve_forever, daemon=True).start()
        targets = [{"targets": [f"127.0.0.1:{exporter.server_port}"]}]
        job = {"job_name": "all", "scrape_interval": "1s", "static_configs": targets}
        with prometheus(tmp_path, "", {"scrape_configs": [job]}) as address:
            wait_for(lambda: len(scrapes) > 6)
            found = set()
            for query in queries("", 1):
                with urlopen(f"{address}/api/v1/query?{urlencode({'query': query})}") as reply:
                    for each in json.load(reply)["data"]["result"]:
                        each["metric"].pop("instance", None)
                        found.add((*sorted(each["metric"].values()), each["value"][1]))
        exporter.shutdown()
    assert found == {
        ("clustervet_gpus_listed", "n1", "7"),
        ("a1", "clustervet_gpus_listed", "1"),
        ("a2", "clustervet_gpus_listed", "1"),
        ("a1", "kube_node_spec_unschedulable", "1"),
        ("idle", "n1", "slurm_node_status", "1"),
    }
