"""What QIIME 2 alone takes to record the outputs of `classify-samples`.

A stand-in pipeline with the same parameters computes nothing: it stores a finished run's outputs.
"""

import tempfile
from pathlib import Path

from benchmarks.workloads import ACTIONS, api

INPUTS = ACTIONS["classify_samples"]


def recording(folder):
    from decorator import decorate
    from qiime2.plugin import Plugin
    from qiime2.sdk import PluginManager

    from q2_corrclass._actions.classifier import classify_samples

    *artifacts, report = api(folder, "corrclass", "classify_samples", INPUTS)()
    with tempfile.TemporaryDirectory() as drawn:
        report.export_data(drawn)
        files = {path.name: path.read_bytes() for path in Path(drawn).iterdir()}
    affinities = artifacts[3]

    def draw(output_dir: str, affinities: affinities.format) -> None:
        for name, content in files.items():
            Path(output_dir, name).write_bytes(content)

    def store(_, ctx, *arguments, **keywords):
        made = [ctx.make_artifact(each.type, each.view(each.format)) for each in artifacts]
        return *made, *ctx.get_action("floor", "draw")(made[3])

    manager, plugin = PluginManager(), Plugin("floor", "0", "", package="benchmarks")
    real = manager.plugins["corrclass"].actions["classify_samples"].signature
    inputs, parameters, outputs = (
        {name: spec.qiime_type for name, spec in specs.items()}
        for specs in (real.inputs, real.parameters, real.outputs)
    )
    words = {"name": "", "description": ""}
    plugin.visualizers.register_function(draw, {"affinities": affinities.type}, {}, **words)
    same = decorate(classify_samples, store)  # with the signature of the real one
    plugin.pipelines.register_function(same, inputs, parameters, list(outputs.items()), **words)
    manager.add_plugin(plugin, project_name="floor")
    return api(folder, "floor", "classify_samples", INPUTS)
