from clustervet.messages import msg
from ratings.metrics._metric import Metric

METRICS: dict[str, Metric] = {
    # Labels: collective, ranks, run, groups, message_bytes.
    "nccl.busbw_gb_per_s": Metric(msg("metric.nccl_busbw", "NCCL bus bandwidth"), "GB/s"),
    "nccl.run": Metric(msg("metric.nccl_run", "NCCL test run")),
    # Labels: run, operation (write, read, send, atomic), device, memory ("gpu", where the output
    # says so), message_bytes. Two-way figures add both directions, so they are kept apart.
    # A timed latency test prints only a mean, which has the label statistic="mean".
    "perftest.bandwidth_gbit_per_s": Metric(msg("metric.rdma_bw", "RDMA bandwidth"), "Gbit/s"),
    "perftest.bidirectional_gbit_per_s": Metric(
        msg("metric.rdma_two_way", "RDMA bandwidth, both directions together"), "Gbit/s"
    ),
    "perftest.latency_us": Metric(msg("metric.rdma_latency", "Typical RDMA latency"), "µs"),
    "perftest.run": Metric(msg("metric.perftest_run", "RDMA test run")),
    # Labels: run, protocol (TCP, UDP), streams, seconds, direction ("reverse", where it is).
    "iperf3.sent_gbit_per_s": Metric(msg("metric.iperf_sent", "IP throughput sent"), "Gbit/s"),
    "iperf3.received_gbit_per_s": Metric(
        msg("metric.iperf_received", "IP throughput received"), "Gbit/s"
    ),
    "iperf3.retransmits": Metric(msg("metric.iperf_retransmits", "TCP retransmissions")),
    "iperf3.lost_pct": Metric(msg("metric.iperf_lost", "UDP datagrams lost"), "%"),
    "iperf3.run": Metric(msg("metric.iperf_run", "IP throughput test run")),
    # Labels: device, port, link_layer (InfiniBand, Ethernet). A port passes when active, and fails
    # when it is InfiniBand and not active. An idle Ethernet port, often just unused, is unknown.
    "ibstat.port": Metric(msg("metric.ib_port", "RDMA port state")),
    # Active ports only.
    "ibstat.rate_gbit_per_s": Metric(msg("metric.ib_rate", "RDMA port rate"), "Gbit/s"),
    "ibstat.run": Metric(msg("metric.ibstat_run", "RDMA adapter listing")),
}
