# Tables and figures. They read result files alone, so changing them repeats no measurement.

from harness.report import FigureCaption, TableCaption
from rowsift import SAMPLING

PRESENTATION_SETTINGS = ["configs/methods.yaml", "configs/papers.yaml"]
# Importing pandas and Matplotlib takes longer than most tables and figures do.
PRESENTER = SharedProcess() if SHARES else None
if SHARES:
    workflow.register_resource("presenter", 1)


rule table:
    input:
        PRESENTATION_SETTINGS,
        lambda wildcards: harness_code_of("harness.tables.__main__", TABLES[wildcards.name].module),
        results=lambda wildcards: result_files(TABLES[wildcards.name].results),
    output:
        TABLE_FILES,
        reported(f"{RESULTS}/report/{{name}}.html", TABLES, "table"),
    log:
        text=f"{RESULTS}/logs/tables/{{name}}.log",
    wildcard_constraints:
        name="|".join(TABLES),
    resources:
        presenter=1,
    params:
        sampling_methods=sorted(SAMPLING),
        caption=lambda wildcards, output: TableCaption(output[1]),
    run:
        arguments = [wildcards.name, *input.results, "--to", *output]
        run_module("harness.tables", arguments, log.text, PRESENTER)


rule plot:
    input:
        PRESENTATION_SETTINGS,
        lambda wildcards: harness_code_of("harness.plots.__main__", FIGURES[wildcards.name].module),
        results=lambda wildcards: result_files(FIGURES[wildcards.name].results),
    output:
        FIGURE_FILES[0],
        reported(FIGURE_FILES[1], FIGURES, "figure"),
    log:
        text=f"{RESULTS}/logs/plots/{{name}}.log",
    wildcard_constraints:
        name="|".join(FIGURES),
    resources:
        presenter=1,
    params:
        sampling_methods=sorted(SAMPLING),
        caption=lambda wildcards: FigureCaption(wildcards.name),
    run:
        arguments = [wildcards.name, *input.results, "--to", *output]
        run_module("harness.plots", arguments, log.text, PRESENTER)
