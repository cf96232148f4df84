import tomllib

import pytest

from clustervet.paths import FIXTURES
from ratings.hardware.geometry import geometry_of
from ratings.hardware.gpus import gpu_family, gpu_variant
from ratings.records import ClusterSpec
from ratings.scoring.expected import expected_busbw
from ratings.scoring.method import shipped_method


@pytest.mark.parametrize(
    ("text", "variant", "family"),
    [
        ("NVIDIA H100 80GB HBM3", "h100-sxm", "H100"),
        ("8xH100SXM5", "h100-sxm", "H100"),
        ("HGX H100 with NVLink", "h100-sxm", "H100"),
        ("H100_PCIe", "h100-pcie", "H100"),
        ("H100", None, "H100"),
        ("H100 SXM or PCIe", None, "H100"),
        ("NVIDIA-H200", "h200-sxm", "H200"),
        ("GH200", "gh200", "GH200"),
        ("GB200 NVL72", "gb200", "GB200"),
        ("NVIDIA-B300-SXM6-AC", "b300", "B300"),
        ("A100-SXM4-40GB", "a100-sxm-40", "A100"),
        ("A100-80GB-640GB", None, "A100"),
        ("Tesla-V100", None, "V100"),
        ("RTXPRO6000", None, "RTX PRO 6000"),
        ("RTXPRO6000WS", "rtx-pro-6000-wk", "RTX PRO 6000"),
        ("RTX PRO 6000 Blackwell Max-Q Workstation Edition", "rtx-pro-6000-maxq", "RTX PRO 6000"),
        ("RTX6000-Ada", "rtx-6000-ada", "RTX 6000 Ada"),
        ("A6000", "rtx-a6000", "RTX A6000"),
        ("AMD Instinct MI300X OAM", "mi300x", "MI300X"),
        ("H100 or H200", None, None),
        ("NVIDIA Graphics Device", None, None),
        ("tpu-v3-8", None, None),
    ],
)
def test_spellings(text, variant, family):
    assert (getattr(gpu_variant(text), "id", None), gpu_family(text)) == (variant, family)


def test_every_variant_is_found_by_its_own_id_and_name():
    catalogue = tomllib.loads((FIXTURES / "reference" / "gpus.toml").read_text(encoding="utf-8"))
    for variant in (each for family in catalogue["families"] for each in family["variants"]):
        assert gpu_variant(variant["id"]).id == gpu_variant(variant["name"]).id == variant["id"]


@pytest.mark.parametrize(
    ("model", "gbit", "nodes", "expected"),
    [
        ("h100-sxm", 400, 1, 480),
        ("h100-sxm", 400, 16, 365),
        ("b200", 800, 16, 730),
        ("a100-sxm-80", 400, 16, 235),
        ("gb200", None, 18, 835),
        ("mi300x", 400, 1, 330),
        ("h100-sxm", None, 16, None),
        ("H100", 400, 16, None),
    ],
)
def test_expected_all_reduce(model, gbit, nodes, expected):
    cluster = ClusterSpec(gpu_model=model, fabric_gbit_per_gpu=gbit)
    found = expected_busbw(shipped_method().expected, cluster, "all_reduce", nodes)
    assert found.gb_per_s == expected


@pytest.mark.parametrize(
    ("stated", "node_gpus", "domain_nodes", "spares"),
    [
        ({"gpu_model": "H100 SXM"}, 8, 1, 0),
        ({"gpu_model": "GB200"}, 4, 18, 2),
        ({"form": "nvl72"}, 4, 18, 2),
        ({"gpu_model": "GB200", "gpus_per_node": 8}, 8, 9, 1),
        ({"gpu_model": "GB200", "form": "hgx"}, 8, 1, 0),
    ],
)
def test_geometry_follows_the_gpu_unless_stated(stated, node_gpus, domain_nodes, spares):
    geometry = geometry_of(ClusterSpec(**stated))
    found = geometry.node_gpus, geometry.domain_nodes, geometry.domain_spares
    assert found == (node_gpus, domain_nodes, spares)
